"""The CSV files: `results.csv`, `trials.csv`, and each table's cells as numbers."""

import json
from dataclasses import astuple

import pandas as pd

from lnrc.analysis.tables import Table
from lnrc.store.records import RunRecord
from lnrc.store.results import Result
from lnrc.utils.metrics import METRICS, Scores
from lnrc.utils.spreadsheet import as_csv

_RESULT_COLUMNS = (
    "dataset", "noise_rate", "model", "method", "seed", "params", "best_epoch",
    "dev_accuracy", "test_accuracy", "test_f1", "examples_seen", "predicted_positives", "noise",
)  # fmt: skip
_MORE_SCORES = [
    (split, name)
    for name in METRICS
    for split in ("dev", "test")
    if f"{split}_{name}" not in _RESULT_COLUMNS
]
_TRIAL_COLUMNS = (
    "dataset", "noise_rate", "model", "method", "trial", "state", "params", "value", "epochs",
    "examples_seen", "seconds", "noise",
)  # fmt: skip
_TABLE_COLUMNS = (
    "dataset", "noise_rate", "method", "accuracy", "std", "seeds", "published", "state", "note",
    "noise", "among_best", "gain", "gain_low", "gain_high", "p_holm", "metric", "mean",
)  # fmt: skip


def results_csv(results: list[Result]) -> str:
    """Write a row for each seed of each finished cell. Scores run from 0 to 1."""
    rows = [
        (
            result.place.dataset,
            result.place.noise.rate,
            result.place.model,
            result.place.method,
            run.recipe["seed"],
            json.dumps(result.params, sort_keys=True),
            run.best_epoch,
            run.dev_accuracy,
            scores["accuracy"],
            scores["f1"],
            run.examples_seen,
            scores["predicted_positives"],
            result.place.noise.tag,
            *(_scores(run)[split].get(name) for split, name in _MORE_SCORES),
        )
        for result in results
        if not result.place.varies
        for run, scores in zip(result.runs, result.scores, strict=True)
    ]
    return as_csv(pd.DataFrame(rows, columns=[*_RESULT_COLUMNS, *map("_".join, _MORE_SCORES)]))


def trials_csv(results: list[Result]) -> str:
    """Write a row for each trial that has ended. No test score is in it."""
    rows = [
        (
            result.place.dataset,
            result.place.noise.rate,
            result.place.model,
            result.place.method,
            number,
            trial.state,
            json.dumps({name: trial.params[name] for name in result.searched}, sort_keys=True),
            trial.value,
            trial.epochs,
            trial.examples_seen,
            trial.seconds,
            result.place.noise.tag,
        )
        for result in results
        if not result.place.varies
        for number, trial in enumerate(result.trials)
        if trial.state != "running"
    ]
    frame = pd.DataFrame(rows, columns=_TRIAL_COLUMNS)
    return as_csv(frame.astype({"epochs": "Int64", "examples_seen": "Int64"}))


def _scores(run: RunRecord) -> dict[str, Scores]:
    return {"dev": run.epochs[(run.best_epoch or 0) - 1].dev, "test": run.test or {}}


def table_csv(table: Table) -> str:
    """Write a row for each cell, finished or not. `std` goes with `mean`, the table's metric."""
    rows = []
    for entry in table.entries:
        place, summary = entry.result.place, entry.summary
        ours = (summary.accuracy, summary.spread, summary.seeds) if summary else (None, None, 0)
        note = "Predicts one class." if summary and summary.one_class else entry.result.reason
        where = place.dataset, place.noise.rate, place.method
        gain = astuple(entry.against_standard) if entry.against_standard else (None,) * 4
        facts = entry.published, entry.result.state, note, place.noise.tag, entry.among_best
        rows.append((*where, *ours, *facts, *gain, table.metric, summary and summary.mean))
    return as_csv(pd.DataFrame(rows, columns=_TABLE_COLUMNS).round(4))
