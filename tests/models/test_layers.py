import pytest
import torch

from lnrc.models.layers import Affine, Dropout


def test_dropout_keeps_its_rate_its_mean_and_its_independence():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.2), torch.ones(1001, 401)
    first, second = dropout(ones), dropout(ones)
    assert first.unique().tolist() == pytest.approx([0, 1.25], abs=1e-4)
    dropped = (first == 0).flatten()
    # Four neighbouring units share one random word, so each of its four lanes is checked.
    for lane in range(4):
        assert dropped[lane::4].float().mean() == pytest.approx(0.2, abs=0.005)
        both = dropped[: -lane - 1] & dropped[lane + 1 :]
        assert both.float().mean() == pytest.approx(0.04, abs=0.002)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.04, abs=0.002)
    assert dropout.eval()(ones) is ones


def test_an_affine_map_starts_as_hes_and_ignores_the_length_of_its_direction():
    torch.manual_seed(0)
    layer = Affine(500, 200)
    weight = layer.weight().detach()
    assert weight.var() == pytest.approx(2 / 500, rel=0.03)
    layer.direction.data *= 7
    torch.testing.assert_close(layer.weight(), weight)
