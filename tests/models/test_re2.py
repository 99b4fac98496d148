import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lnrc.data.batches import pack
from lnrc.data.sentences import Sentences
from lnrc.models.re2 import RE2
from lnrc.models.re2_padded import PaddedNetwork
from tests.support import CPU


def batch(lengths):
    random = np.random.RandomState(0)
    texts = [list(map(str, random.randint(40, size=size))) for pair in lengths for size in pair]
    return Sentences.number(texts)[0], np.arange(len(texts)).reshape(-1, 2)


def network(**settings):
    torch.manual_seed(0)
    built = RE2(hidden=6, dropout=0, **settings).build(torch.randn(41, 5)).double()
    for parameter in built.parameters():
        # Biases start at zero, which would hide a misplaced one.
        parameter.data += 0.1 * torch.randn_like(parameter)
    return built


@pytest.mark.parametrize(("blocks", "count"), [(1, 835_205), (2, 1_804_806)])
def test_the_number_of_parameters(blocks, count):
    built = RE2(blocks=blocks).build(torch.zeros(9, 300))
    assert sum(p.numel() for p in built.parameters() if p.requires_grad) == count
    assert sum(tensor.numel() for tensor in built.state_dict().values()) == count


@pytest.mark.parametrize("blocks", [1, 2, 3])
@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1, max_size=25))
@example([(0, 0)])
@example([(64, 1), (1, 64), (2, 2)])
def test_logits_and_gradients_equal_the_padded_oracles(blocks, lengths):
    packed, pairs = network(blocks=blocks), pack(*batch(lengths), CPU)
    weights = torch.randn(len(lengths), 2, dtype=torch.float64)
    results = []
    for each in (packed, PaddedNetwork(packed)):
        logits = each(pairs)
        results.append([logits, *torch.autograd.grad(logits, list(packed.parameters()), weights)])
    torch.testing.assert_close(*results)


def test_a_pairs_logits_do_not_depend_on_its_batch():
    built, (sentences, pairs) = network(), batch([(3, 9), (12, 1), (5, 5), (0, 2)])
    alone = [built(pack(sentences, pair[None], CPU)) for pair in pairs]
    torch.testing.assert_close(built(pack(sentences, pairs, CPU)), torch.cat(alone))
