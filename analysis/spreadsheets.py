"""A table's cells as numbers, in a CSV file."""

from dataclasses import astuple

import pandas as pd

from lnrc.analysis.tables import Table
from lnrc.utils.spreadsheet import as_csv

_TABLE_COLUMNS = (
    "dataset", "noise_rate", "method", "accuracy", "std", "seeds", "published", "state", "note",
    "noise", "among_best", "gain", "gain_low", "gain_high", "p_holm", "metric", "mean",
)  # fmt: skip


def table_csv(table: Table) -> str:
    """Write a row for each cell, finished or not. `std` goes with `mean`, the table's metric."""
    rows = []
    for entry in table.entries:
        place, summary = entry.result.place, entry.summary
        ours = (summary.accuracy, summary.spread, summary.seeds) if summary else (None, None, 0)
        note = "Predicts one class." if summary and summary.one_class else entry.result.reason
        where = place.dataset, place.noise.rate, place.method
        gain = astuple(entry.against_baseline) if entry.against_baseline else (None,) * 4
        facts = entry.published, entry.result.state, note, place.noise.tag, entry.among_best
        rows.append((*where, *ours, *facts, *gain, table.metric, summary and summary.mean))
    return as_csv(pd.DataFrame(rows, columns=_TABLE_COLUMNS).round(4))
