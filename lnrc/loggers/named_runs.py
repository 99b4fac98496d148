"""A sweep's runs as TensorBoard and other trackers show them: named, and with their scalars."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lnrc.config.settings import Params
from lnrc.search.cell_search import CellSearch
from lnrc.search.job import Job
from lnrc.search.scheduler import Scheduler
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Epoch, best_epoch
from lnrc.utils.formatting import format_params
from lnrc.utils.metrics import METRICS

_LONGEST_NAME, _WARM_UP = 220, "warm-up"


@dataclass(frozen=True)
class NamedRun:
    """One seed of a row of `trials.csv`, or else a warm-up or a figure's point."""

    name: str
    job: Job
    settings: Params
    """Its data set, noise, method, seed, any trial's number, and all its hyperparameters."""
    outcome: Params
    """The trial's `state` and any `value`, once it has ended. Only its first seed has them."""

    def epochs(self, folder: SweepFolder) -> list[Epoch]:
        """Read the epochs that a folder has of it."""
        record = folder.run(self.job.key) or folder.paused(self.job.key)
        return record.epochs if record else []


class NamedRuns:
    """Follows a scheduler's cells. A run that several trials share has a name under each.

    A warm-up has a name of its own only if it is no trial's run.
    """

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler, self._seen = scheduler, dict[str, object]()
        self._by_cell: dict[str, dict[str, NamedRun]] = {}
        self._of_trials = set[str]()

    def __iter__(self) -> Iterator[NamedRun]:
        every = (run for runs in self._by_cell.values() for run in runs.values())
        return filter(self._is_shown, every)

    def refresh(self) -> list[NamedRun]:
        """Look at the cells that have moved on. Returns their runs that are new or have changed."""
        changed = []
        for key, search in self._scheduler.searches.items():
            if self._seen.get(key) is not search.record:
                before, self._seen[key] = self._by_cell.get(key, {}), search.record
                self._by_cell[key] = {run.name: run for run in _runs_of(search)}
                changed += [
                    run
                    for name, run in self._by_cell[key].items()
                    if name not in before or before[name].outcome != run.outcome
                ]
        self._of_trials |= {run.job.key for run in changed if "trial" in run.settings}
        return [*filter(self._is_shown, changed)]

    def _is_shown(self, run: NamedRun) -> bool:
        return not (run.name.startswith(_WARM_UP) and run.job.key in self._of_trials)


def _runs_of(search: CellSearch) -> Iterator[NamedRun]:
    cell, place = search.cell, search.cell.place
    configs = search.trial_configs
    for number, job in search.jobs_by_trial():
        config, is_trial = job.config if number is None else configs[number], number is not None
        shown = [place.varies] if place.varies else cell.space.axes if is_trial else []
        params = place.params | cell.space.params_of(config) if is_trial else {}
        searched = format_params({key: params[key] for key in shown if key in params}, ",")
        method = place.method if is_trial else "standard"
        role = (
            "figure" if place.varies and is_trial else f"trial={number}" if is_trial else _WARM_UP
        )
        # What differs most comes first, since TensorBoard cuts long names short.
        parts = (
            role,
            method,
            f"seed={job.seed}",
            searched,
            f"noise={place.noise.tag}",
            place.dataset,
        )
        name = re.sub(r"[^\w=.,+-]", "_", ",".join(filter(None, parts)))
        name = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
        where: Params = {"dataset": place.dataset, "noise": place.noise.tag, "method": method}
        where |= {"model": config.model.label, "seed": job.seed}
        outcome: Params = {}
        if number is not None and not place.varies:
            where["trial"] = number
            trial = search.trials[number] if number < len(search.trials) else None
            if trial and trial.state != "running" and job.seed == cell.trial_seeds[0]:
                outcome = {"state": trial.state, "value": trial.value}
        yield NamedRun(f"{name},{job.key[:6]}", job, config.values() | where, outcome)


def best_tag(metric: str) -> str:
    """Name the scalar that holds the selection rule's best score so far."""
    return f"dev/best_{metric}"


def scalars_of(epochs: list[Epoch], metric: str) -> dict[str, float]:
    """Return the scalars of the last of a run's epochs so far. No test score is among them."""
    epoch = epochs[-1]
    scalars = {
        "train/loss": epoch.loss,
        "train/accuracy": epoch.train_accuracy,
        "train/learning_rate": epoch.learning_rate,
        **{f"dev/{name}": epoch.dev.get(name) for name in METRICS},
        best_tag(metric): epochs[best_epoch(epochs, metric) or 0].selection_score(metric),
        **{f"method/{name}": value for name, value in epoch.scalars.items()},
        **{f"needs_true_labels/{name}": value for name, value in epoch.diagnostics.items()},
        "stage": epoch.stage,
    }
    return {tag: value for tag, value in scalars.items() if value is not None}
