"""A sweep as DataFrames: a row for each result, for each trial, and for each epoch of each run."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from lnrc.config.settings import Params
from lnrc.store.folder import SweepFolder
from lnrc.store.protocols import settings_of
from lnrc.store.records import TRUE_DEV_SCORE, Epoch, Manifest, RunRecord, best_true_score
from lnrc.store.results import Result, read_results
from lnrc.utils.digests import digest
from lnrc.utils.metrics import METRICS

Row = dict[str, Any]

_PLACE = "dataset", "noise_rate", "noise", "model", "method"
_RESULT_COLUMNS = (
    *_PLACE, "seed", "params", "best_epoch",
    *(f"{split}_{name}" for split in ("dev", "test") for name in METRICS),
    "selection", "selection_score", "selection_regret",
    "examples_seen", "predicted_positives", "model_settings", "training",
    *(f"last_epoch_{name}" for name in METRICS), "flips_average_precision", "run", "seconds",
)  # fmt: skip
_NEW_SENTENCES = {f"new_sentences_{name}": name for name in METRICS}
_TRIAL_COLUMNS = (
    *_PLACE,
    "trial",
    "state",
    "params",
    "value",
    "epochs",
    "examples_seen",
    "seconds",
    "error",
)
_JSON_PREFIXES = {"training": "", "model_settings": "model.", "params": ""}


def results_frame(results: list[Result]) -> pd.DataFrame:
    """Make a row for each seed of each finished cell. Scores run from 0 to 1."""
    rows = [_place(each) | _outcome(each, run) for each in _cells(results) for run in each.runs]
    has_new = any(run.new_sentences for each in results for run in each.runs)
    return pd.DataFrame(rows, columns=[*_RESULT_COLUMNS, *(_NEW_SENTENCES if has_new else ())])


def trials_frame(results: list[Result]) -> pd.DataFrame:
    """Make a row for each trial that has ended. No test score is in it."""
    rows = [
        _place(each) | vars(trial) | {"trial": number, "params": _searched(each, trial.params)}
        for each in _cells(results)
        for number, trial in enumerate(each.trials)
        if trial.state != "running"
    ]
    frame = pd.DataFrame(rows, columns=_TRIAL_COLUMNS)
    return frame.astype({"epochs": "Int64", "examples_seen": "Int64"})


def history_frame(folder: SweepFolder) -> pd.DataFrame:
    """Make a row for each epoch of each trial, pruned ones too, and of the winners' seeds."""
    manifest = folder.manifest()
    rows = [
        _place(result) | run | _epoch(number, epoch, result.metric)
        for result in _cells(read_results(folder, manifest))
        for run in _runs_of(result, manifest)
        for number, epoch in enumerate(folder.progress(run["run"]).epochs, 1)
    ]
    return pd.DataFrame(rows)


def with_parameters(frame: pd.DataFrame) -> pd.DataFrame:
    """Add a column for each key of the JSON columns. A name that is taken gets `params_` first."""
    rows = [
        {
            prefix + key: value
            for column, prefix in _JSON_PREFIXES.items()
            for key, value in json.loads(row.get(column, "{}")).items()
        }
        for row in frame.to_dict("records")
    ]
    added = pd.DataFrame(rows, frame.index)
    return frame.join(added.rename(columns={name: f"params_{name}" for name in frame}))


def _cells(results: list[Result]) -> Iterator[Result]:
    return (result for result in results if not result.place.varies)


def _place(result: Result) -> Row:
    place = result.place
    values = place.dataset, place.noise.rate, place.noise.tag, place.model, place.method
    return dict(zip(_PLACE, values, strict=True))


def _outcome(result: Result, run: RunRecord) -> Row:
    (model, training), test = settings_of(run.recipe), run.test or {}
    best = run.epochs[(run.best_epoch or 0) - 1]
    return {
        **{f"dev_{name}": best.dev.get(name) for name in METRICS},
        **{f"test_{name}": test.get(name) for name in METRICS},
        **{column: (run.new_sentences or {}).get(name) for column, name in _NEW_SENTENCES.items()},
        "seed": run.recipe["seed"],
        "params": _json(result.params),
        "best_epoch": run.best_epoch,
        "selection": run.recipe.get("selection", "labels"),
        "selection_score": run.dev_score,
        "selection_regret": _regret(result, run, best),
        "examples_seen": run.examples_seen,
        "predicted_positives": test["predicted_positives"],
        "model_settings": _json(model),
        "training": _json(training),
        **{f"last_epoch_{name}": value for name, value in (run.last_epoch_test or {}).items()},
        "flips_average_precision": run.flips_found,
        "run": digest(run.recipe),
        "seconds": run.seconds,
    }


def _regret(result: Result, run: RunRecord, chosen: Epoch) -> float | None:
    """Return the best true dev score of any checkpoint on a run's seed, less the chosen one's."""
    if (own := chosen.diagnostics.get(TRUE_DEV_SCORE)) is None:
        return None
    others = (trial.best_true_scores.get(run.recipe["seed"]) for trial in result.trials)
    scores = [best_true_score(run.epochs, result.metric), *others]
    sign = -1 if METRICS[result.metric].is_loss else 1
    return max(sign * (score - own) for score in scores if score is not None) + 0.0


def _runs_of(result: Result, manifest: Manifest) -> list[Row]:
    seeds = manifest.seeds_of(result.place)
    seeds = manifest.sweep_of(result.place).search.trial_seeds(seeds) if result.searched else seeds
    runs: dict[tuple[int, int], str] = {}
    for number, trial in enumerate(result.trials):
        runs |= {
            (number, seed): key for seed, key in zip(seeds, trial.trainings, strict=False) if key
        }
        if trial.params == result.params:
            runs |= {(number, run.recipe["seed"]): digest(run.recipe) for run in result.runs}
    return [
        {"trial": n, "seed": seed, "run": key, "params": _searched(result, result.trials[n].params)}
        for (n, seed), key in runs.items()
    ]


def _epoch(number: int, epoch: Epoch, metric: str) -> Row:
    return {
        "epoch": number,
        **epoch.model_dump(exclude={"dev", "expected", "scalars", "diagnostics"}),
        **{f"dev_{name}": epoch.dev.get(name) for name in METRICS},
        "selection_score": epoch.selection_score(metric),
        **{f"method_{name}": value for name, value in epoch.scalars.items()},
        **epoch.diagnostics,
    }


def _searched(result: Result, params: Params) -> str:
    return _json(result.searched_values(params))


def _json(values: Params) -> str:
    return json.dumps(values, sort_keys=True)
