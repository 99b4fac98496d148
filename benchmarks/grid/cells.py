"""From the rows of single draws to each cell's means, and to the worst cell."""

from collections.abc import Iterable

import pandas as pd


def cell_means(name: str, rows: Iterable[dict]) -> pd.DataFrame:
    """Average the draws of each cell of the set `name`."""
    cells = pd.DataFrame(rows).assign(set=name).groupby(["set", "pairs", "matches", "case"])
    return cells.mean().assign(draws=cells.size())


def worst_cells(cells: pd.DataFrame, limits: dict[str, tuple[float, float]]) -> pd.DataFrame:
    """Give each figure's mean, its worst cell, and how many cells are outside its `limits`.

    A figure whose lower limit is 0 should be low, and any other high.
    """
    rows = {}
    for name, (low, high) in limits.items():
        if len(own := cells[name].dropna() if name in cells else ()):
            worst = own.idxmax() if low == 0 else own.idxmin()
            outside = int((~own.round(9).between(low, high)).sum())
            rows[name] = len(own), outside, round(own.mean(), 3), round(own[worst], 3), worst
    columns = ["cells", "outside", "mean", "worst", "where"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)
