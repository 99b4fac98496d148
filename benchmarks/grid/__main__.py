"""Run parts of the grid, write each cell's means, and print each figure's worst cell.

Usage: python -m benchmarks.grid OUT DATA CACHE [--develop] PART...

A PART is `targets`, `labels` or `votes`, and writes OUT/grid-PART.csv. DATA holds qqp/, bq/, lcqmc/
and usts/. CACHE keeps the fitted models' scores: empty it after a change to the label model. With
`--develop`, other pairs and seeds are drawn than those that are reported. The rivals need the
`benchmarks` extra.
"""

import logging
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd

from benchmarks.grid.cells import cell_means, worst_cells
from benchmarks.grid.pools import FILES, Pool

if len(sys.argv) < 5:
    sys.exit(__doc__)
logging.disable()
out, data, cache = map(Path, sys.argv[1:4])
pools = [Pool(name, int("--develop" not in sys.argv), data, cache) for name in FILES]
for name in (each for each in sys.argv[4:] if each != "--develop"):
    part = import_module(f"benchmarks.grid.{name}")
    cells = pd.concat(cell_means(pool.name, part.measure(pool)) for pool in pools)
    cells.round(3).to_csv(out / f"grid-{name}.csv")
    print(worst_cells(cells, part.LIMITS).to_string())
