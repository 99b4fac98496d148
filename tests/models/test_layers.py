import pytest
import torch

from lnrc.models.ops.hashed_dropout import HashedDropout
from lnrc.models.ops.layers import Affine, Dropout


# The second rate is below 1/256, and so is made of the Poisson hits alone.
@pytest.mark.parametrize("rate", [0.2, 0.0035, 0.9])
def test_dropout_keeps_its_rate_its_mean_and_its_independence(rate):
    torch.manual_seed(0)
    dropout, ones = Dropout(rate), torch.ones(4001, 1001, requires_grad=True)
    first, second = dropout(ones), dropout(ones.detach())
    assert first.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert torch.autograd.grad(first.sum(), ones)[0].equal(first)

    def happens_at(events, chance):
        error = (chance / events.numel()) ** 0.5
        return events.double().mean() == pytest.approx(chance, abs=4 * error)

    dropped = (first == 0).flatten()
    assert happens_at(dropped, rate)
    # Eight neighbouring units share one random word, so each of its lanes is checked.
    for lane in range(8):
        assert happens_at(dropped[lane::8], rate)
        assert happens_at(dropped[: -lane - 1] & dropped[lane + 1 :], rate**2)
    assert happens_at((first == 0) & (second == 0), rate**2)
    assert dropout.eval()(ones) is ones


def test_an_affine_map_starts_as_hes_and_ignores_the_length_of_its_direction():
    torch.manual_seed(0)
    layer = Affine(500, 200)
    weight = layer.weight().detach()
    assert weight.var() == pytest.approx(2 / 500, rel=0.03)
    layer.direction.data *= 7
    torch.testing.assert_close(layer.weight(), weight)


@pytest.mark.parametrize("rate", [0, 0.2, 0.77])
def test_hashed_masks_have_their_rate_and_are_independent(rate):
    def dropout(seed):
        return HashedDropout(torch.tensor(rate), torch.tensor(seed, dtype=torch.int32))

    ones, first = torch.ones(1000, 304), dropout(5)
    values, next_call = first(ones), first(ones)
    assert torch.equal(values, dropout(5)(ones))
    assert values.max() == pytest.approx(1 / (1 - rate))
    # The standard error of each share is below 0.001.
    assert (values == 0).float().mean() == pytest.approx(rate, abs=0.004)
    neighbours = values.roll(1, 0), values.roll(1, 1)
    for other in (next_call, dropout(9)(ones), dropout(5 ^ 2**16)(ones), *neighbours):
        assert ((values == 0) & (other == 0)).float().mean() == pytest.approx(rate**2, abs=0.004)
