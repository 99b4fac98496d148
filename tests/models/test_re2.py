from copy import deepcopy

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lnrc.models.batches import pack
from lnrc.models.fixed_shapes import RowPairs, Shape, plan_slots
from lnrc.models.re2 import RE2
from lnrc.models.re2_padded import PaddedNetwork
from lnrc.text.sentences import Sentences
from tests.support import CPU


def batch(lengths):
    random = np.random.RandomState(0)
    texts = [list(map(str, random.randint(40, size=size))) for pair in lengths for size in pair]
    return Sentences.number(texts)[0], np.arange(len(texts)).reshape(-1, 2)


def network(dropout=0, **settings):
    torch.manual_seed(0)
    built = RE2(hidden=6, dropout=dropout, **settings).build(torch.randn(41, 5)).double()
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


@pytest.mark.parametrize("blocks", [1, 2, 3])
@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), min_size=1, max_size=12))
@example([(0, 0)])
@example([(3, 4)])
@example([(64, 64)] * 12)
@example([(100, 97), (1, 100), (0, 2)])
def test_the_static_network_equals_the_padded_oracle(blocks, lengths):
    built, (sentences, pairs) = network(blocks=blocks), batch(lengths)
    smallest = Shape.usual(sentences, pairs, batch_size=12)._replace(rows=1)
    (layout,), (shape,) = plan_slots(sentences, [pairs], smallest)
    tokens, seed = torch.tensor(sentences.tokens), torch.tensor(7, dtype=torch.int32)
    in_rows = RowPairs.unfold(tokens, torch.tensor(layout), shape, len(pairs), seed)
    weights, results = torch.randn(len(lengths), 2, dtype=torch.float64), []
    for logits in (built(in_rows), PaddedNetwork(built)(pack(sentences, pairs, CPU))):
        results.append([logits, *torch.autograd.grad(logits, list(built.parameters()), weights)])
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("learnt_from", [1.0, 0.5], ids=["all pairs", "half of the pairs"])
@pytest.mark.parametrize("blocks", [1, 2])
def test_the_full_size_network_in_float32_equals_the_oracle(blocks, learnt_from):
    """Only at this size and type do the products go to oneDNN, and skip rows with no gradient."""
    torch.manual_seed(0)
    packed = RE2(blocks=blocks, dropout=0).build(0.4 * torch.randn(41, 300))
    pairs = pack(*batch(np.random.RandomState(0).randint(1, 20, (30, 2))), CPU)
    weights = torch.randn(30, 2) * (torch.rand(30, 1) < learnt_from)
    results = []
    for each in (packed, PaddedNetwork(deepcopy(packed).double())):
        logits = each(pairs)
        gradients = torch.autograd.grad(logits, list(each.parameters()), weights.to(logits.dtype))
        results.append([logits, *gradients])
    for ours, exact in zip(*results, strict=True):
        # The temperature's gradient is one sum that nearly cancels, so it needs an absolute term.
        slack = 1e-5 if exact.numel() == 1 else 0
        assert (ours - exact).norm() < 1e-4 * exact.norm() + slack


def test_with_dropout_the_gradient_is_that_of_the_logits():
    built, pairs = network(blocks=2, dropout=0.3), pack(*batch([(3, 9), (7, 2), (4, 4)]), CPU)
    names, values = zip(*built.named_parameters(), strict=True)

    def logits(*parameters):
        torch.manual_seed(1)
        return torch.func.functional_call(built, dict(zip(names, parameters, strict=True)), pairs)

    assert torch.autograd.gradcheck(logits, values, fast_mode=True)


def test_a_pairs_logits_do_not_depend_on_its_batch():
    built, (sentences, pairs) = network(), batch([(3, 9), (12, 1), (5, 5), (0, 2)])
    alone = [built(pack(sentences, pair[None], CPU)) for pair in pairs]
    torch.testing.assert_close(built(pack(sentences, pairs, CPU)), torch.cat(alone))
