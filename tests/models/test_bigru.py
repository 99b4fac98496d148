import pytest
import torch

from lnrc.models.bigru import BiGRU
from tests.support import CPU


def test_the_recurrent_layer_has_the_thesiss_parameters():
    recurrent = BiGRU().build(torch.zeros(3, 300)).recurrent
    assert sum(parameter.numel() for parameter in recurrent.parameters()) == 241_200


@pytest.mark.parametrize("cell", ["gru", "lstm"])
@pytest.mark.parametrize("bidirectional", [True, False])
def test_a_batch_equals_its_sentences_read_one_by_one_with_no_padding(corpus, cell, bidirectional):
    model = BiGRU(hidden=5, cell=cell, bidirectional=bidirectional)
    network, pairs = model.build(torch.tensor(corpus.vectors)).eval(), corpus.train.pairs[:9]
    assert len(set(corpus.sentences.lengths(pairs).ravel())) > 3

    def encode(sentence):
        start, end = corpus.sentences.bounds[sentence : sentence + 2]
        states, _ = network.recurrent(network.vectors[corpus.sentences.tokens[start:end]])
        return torch.cat([states[-1, :5], states[0, 5:]])

    encoded = [(encode(first), encode(second)) for first, second in pairs]
    features = torch.stack([torch.cat([a, b, (a - b).abs(), a * b]) for a, b in encoded])
    results = [
        [logits, *torch.autograd.grad(logits.square().sum(), list(network.parameters()))]
        for logits in (network(model.collate(corpus, pairs, CPU)), network.head(features))
    ]
    torch.testing.assert_close(*results)


def test_off_the_cpu_it_reads_no_value_back(corpus):
    model = BiGRU(hidden=5)
    network = model.build(torch.tensor(corpus.vectors)).to("meta")
    assert network(model.collate(corpus, corpus.train.pairs[:9], torch.device("meta"))).shape == (
        9,
        2,
    )
