"""A small part of the grid in `benchmarks/grid`, on synthetic pairs."""

import pytest

from benchmarks.grid import labels, targets, votes
from benchmarks.grid.cells import cell_means, worst_cells
from benchmarks.grid.pools import Pool
from lnrc.methods.confident_learning import ConfidentLearning


def pruned(given, match):
    """Stand in for cleanlab, which the tests do not install."""
    return (ConfidentLearning().pair_weights(match, given) == 0) & ((match > 0.5) != given)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "sizes", "shares"),
    [(targets, {400: 8}, (0.1, 0.6)), (labels, {400: 4}, (0.1,)), (votes, {400: 1}, (0.1,))],
    ids=["targets", "labels", "votes"],
)
def test_no_cell_is_outside_its_limits(monkeypatch, part, sizes, shares):
    monkeypatch.setattr(labels, "rival_flags", pruned)
    cells = cell_means("synthetic", part.measure(Pool("synthetic"), sizes, shares))
    worst = worst_cells(cells, part.LIMITS)
    assert ([*worst.index], worst.outside.sum()) == ([*part.LIMITS], 0), worst.to_string()
