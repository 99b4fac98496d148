"""The tables that reviewers ask for beside the main ones: the last epoch, ranks, cost and more."""

from statistics import fmean

from scipy.stats import rankdata

from lnrc.analysis.entries import Entry
from lnrc.analysis.tables import Block, Grid, Row, Shown, Table, row_title
from lnrc.analysis.view import View
from lnrc.utils.metrics import METRICS

Figures = dict[str, tuple[float | None, str]]
"""A row's numbers by their headings, each with its format."""

_NOTES = {
    "last-epoch": "Means over seeds, at the epoch that was chosen on dev and at the last one.",
    "ranks": "Over the columns in which every row has a result. Rank 1 is the best.",
    "flips": "Of a method's own score for each training pair, at its last epoch. Standard's is "
    "the area under the margin. Chance scores the share of wrong labels, and a dash is no score.",
    "cost": "A training is the winner on one seed. A cell has every trial, seed and recorded "
    "warm-up. Seconds depend on the hardware and its load.",
}


def build_summaries(view: View, grids: list[Grid]) -> list[Table]:
    """Make each table from the entries of the main ones, with a block for each data set."""
    metric, shown = METRICS[view.metric], ".4f" if METRICS[view.metric].is_loss else ".2f"
    last, ranks, costs, flips = ({grid.title: list[Figures]() for grid in grids} for _ in range(4))
    compared = []
    for grid in grids:
        columns = [c for c in zip(*grid.rows, strict=True) if None not in (e.mean for e in c)]
        compared += columns
        ranks[grid.title] = _means_and_ranks(columns, len(grid.rows), shown)
        for row in grid.rows:
            cells = dict(zip(grid.headings, row, strict=True))
            costs[grid.title].append(_cost([entry for entry in row if entry.result.runs]))
            flips[grid.title].append({at: (_flips_found(e), ".1f") for at, e in cells.items()})
            last[grid.title].append(
                {
                    f"{at}, {which}": (entry.mean_of(view.metric, which == "last"), shown)
                    for at, entry in cells.items()
                    for which in ("chosen", "last")
                }
            )
    if len(grids) > 1:
        ranks["All data sets"] = _means_and_ranks(compared, len(grids[0].rows), shown)
    titles = [row_title(row) for row in grids[0].rows]
    return [
        _table("last-epoch", f"Test {metric.heading} by noise rate and epoch", last, titles),
        _table("ranks", f"Mean test {metric.heading} and mean rank", ranks, titles),
        _table("cost", "The cost of a cell", costs, titles),
        _table(
            "flips", "Average precision (%) at finding wrong labels, by noise rate", flips, titles
        ),
    ]


def _means_and_ranks(columns: list[tuple[Entry, ...]], rows: int, shown: str) -> list[Figures]:
    means = [[entry.mean or 0 for entry in column] for column in columns]
    sign = 1 if columns and columns[0][0].metric.is_loss else -1
    ranks = [rankdata([sign * mean for mean in column]) for column in means]
    return [
        {
            "Mean": (_mean([column[row] for column in means]), shown),
            "Mean rank": (_mean([column[row] for column in ranks]), ".2f"),
            "Columns": (len(columns), "d"),
        }
        for row in range(rows)
    ]


def _cost(entries: list[Entry]) -> Figures:
    results, in_all = [entry.result for entry in entries], []
    runs, warm_ups = (
        [r for each in results for r in each.runs],
        [r for each in results for r in each.warm_ups],
    )
    for each in results:
        losers = [trial.seconds or 0 for trial in each.trials if trial.params != each.params]
        in_all.append(sum(losers) + sum(run.seconds for run in (*each.runs, *each.warm_ups)))
    return {
        "Trials": (_mean([len(each.trials) for each in results]), ".3g"),
        "Examples a training": (_mean([run.examples_seen for run in runs]), ",.0f"),
        "Examples a warm-up": (_mean([run.examples_seen for run in warm_ups]), ",.0f"),
        "Seconds a training": (_mean([run.seconds for run in runs]), ",.1f"),
        "Seconds a cell": (_mean(in_all), ",.1f"),
    }


def _flips_found(entry: Entry) -> float | None:
    return _mean([100 * run.flips_found for run in entry.result.runs if run.flips_found])


def _mean(values: list[float]) -> float | None:
    return fmean(values) if values else None


def _table(name: str, title: str, figures: dict[str, list[Figures]], titles: list[str]) -> Table:
    blocks, records = [], []
    for block, rows in figures.items():
        blocks.append(Block(block, [*rows[0]], []))
        for method, row in zip(titles, rows, strict=True):
            cells = [Shown("–" if n is None else format(n, form)) for n, form in row.values()]
            blocks[-1].rows.append(Row(method, cells))
            records.append(
                {"dataset": block, "method": method} | {k: n for k, (n, _) in row.items()}
            )
    marks = [f"{mark} As in the main table." for mark in "†§¶" if mark in "".join(titles)]
    return Table(name, title, "Method", blocks, [_NOTES[name], *marks], records)
