"""The CSV files: `results.csv`, and each table's cells as numbers."""

import json
from dataclasses import astuple

import pandas as pd

from lnrc.analysis.tables import Table
from lnrc.store.results import Result
from lnrc.utils.spreadsheet import as_csv

_RESULT_COLUMNS = (
    "dataset", "noise_rate", "model", "method", "seed", "params", "best_epoch",
    "dev_accuracy", "test_accuracy", "test_f1", "examples_seen", "predicted_positives", "noise",
)  # fmt: skip
_TABLE_COLUMNS = (
    "dataset", "noise_rate", "method", "accuracy", "std", "seeds", "published", "state", "note",
    "noise", "among_best", "gain", "gain_low", "gain_high", "p_holm",
)  # fmt: skip


def results_csv(results: list[Result]) -> str:
    """Write a row for each seed of each finished cell. Scores run from 0 to 1."""
    rows = [
        (
            result.place.dataset,
            result.place.noise.rate,
            result.place.model,
            result.place.method,
            seed,
            json.dumps(result.params, sort_keys=True),
            run.best_epoch,
            run.dev_accuracy,
            scores["accuracy"],
            scores["f1"],
            run.examples_seen,
            scores["predicted_positives"],
            result.place.noise.tag,
        )
        for result in results
        if not result.place.varies
        for seed, (run, scores) in enumerate(zip(result.runs, result.scores, strict=True))
    ]
    return as_csv(pd.DataFrame(rows, columns=_RESULT_COLUMNS))


def table_csv(table: Table) -> str:
    """Write a row for each cell, finished or not. Accuracies are percentages."""
    rows = []
    for entry in table.entries:
        place, summary = entry.result.place, entry.summary
        ours = (summary.mean, summary.spread, summary.seeds) if summary else (None, None, 0)
        note = "Predicts one class." if summary and summary.one_class else entry.result.reason
        where = place.dataset, place.noise.rate, place.method
        gain = astuple(entry.against_standard) if entry.against_standard else (None,) * 4
        facts = entry.published, entry.result.state, note, place.noise.tag, entry.among_best
        rows.append((*where, *ours, *facts, *gain))
    return as_csv(pd.DataFrame(rows, columns=_TABLE_COLUMNS).round(4))
