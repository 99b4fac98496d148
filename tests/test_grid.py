"""A small part of the grid in `benchmarks/grid`, on synthetic pairs."""

import pytest

from benchmarks.grid import targets
from benchmarks.grid.cells import cell_means, worst_cells
from benchmarks.grid.pools import Pool


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "sizes", "shares"), [(targets, {400: 8}, (0.1, 0.6))], ids=["targets"]
)
def test_no_cell_is_outside_its_limits(part, sizes, shares):
    cells = cell_means("synthetic", part.measure(Pool("synthetic"), sizes, shares))
    worst = worst_cells(cells, part.LIMITS)
    assert ([*worst.index], worst.outside.sum()) == ([*part.LIMITS], 0), worst.to_string()
