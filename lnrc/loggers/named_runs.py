"""A sweep's runs as TensorBoard and other trackers show them: named, and with their scalars."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import product

from lnrc.config.settings import Params
from lnrc.search.cell_search import CellSearch
from lnrc.search.job import Job
from lnrc.store.records import Epoch, TableCell, best_epoch
from lnrc.training.run import RunConfig
from lnrc.utils.formatting import format_params
from lnrc.utils.metrics import METRICS

_LONGEST_NAME, _WARM_UP, _FIGURE = 220, "warm-up", "figure"


@dataclass(frozen=True)
class NamedRun:
    """One seed of a row of `trials.csv`, or else a warm-up or a figure's point."""

    name: str
    job: Job
    settings: Params
    """Its data set, noise, method, seed, any trial's number, and all its hyperparameters."""
    outcome: Params
    """The trial's `state` and any `value`, once it has ended. Only its first seed has them."""


def named_runs(search: CellSearch) -> Iterator[NamedRun]:
    """List a cell's runs so far. One that several trials share has a name under each."""
    cell, jobs, configs = search.cell, search.runs.jobs, search.configs
    place, seeds = cell.place, dict.fromkeys([*cell.trial_seeds, *cell.seeds])
    shown = [place.varies] if place.varies else cell.space.axes
    for (number, config), seed in product(enumerate(configs), seeds):
        if job := jobs.get((config, seed)):
            params = place.params | cell.space.params_of(config)
            searched = {key: params[key] for key in shown if key in params}
            outcome: Params = {}
            for trial in search.trials[number : number + 1]:
                if trial.state != "running" and seed == cell.trial_seeds[0] and not place.varies:
                    outcome = {"state": trial.state, "value": trial.value}
            yield _named(job, config, place, _FIGURE if place.varies else number, searched, outcome)
    for seed in seeds if cell.warm_up not in configs else ():
        if job := jobs.get((cell.warm_up, seed)):
            yield _named(job, job.config, place, _WARM_UP, {}, {})


def without_spare_warm_ups(runs: Collection[NamedRun]) -> list[NamedRun]:
    """Leave out each warm-up that is a trial's run too, and so has that trial's name."""
    of_trials = {run.job.key for run in runs if "trial" in run.settings}
    return [run for run in runs if not (run.name.startswith(_WARM_UP) and run.job.key in of_trials)]


def _named(
    job: Job,
    config: RunConfig,
    place: TableCell,
    role: int | str,
    searched: Params,
    outcome: Params,
) -> NamedRun:
    method = "standard" if role == _WARM_UP else place.method
    where: Params = {"dataset": place.dataset, "noise": place.noise.tag, "method": method}
    where |= {"model": config.model.label, "seed": job.seed}
    if isinstance(role, int):
        where["trial"], role = role, f"trial={role}"
    parts = (
        role,
        method,
        f"seed={job.seed}",
        format_params(searched, ","),
        f"noise={place.noise.tag}",
        place.dataset,
    )
    name = re.sub(r"[^\w=.,+-]", "_", ",".join(filter(None, parts)))
    name = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
    return NamedRun(f"{name},{job.key[:6]}", job, config.values() | where, outcome)


def scalars_of(epochs: list[Epoch], metric: str) -> dict[str, float]:
    """Return the scalars of the last of a run's epochs so far. No test score is among them."""
    epoch = epochs[-1]
    scalars = {
        "train/loss": epoch.loss,
        "train/accuracy": epoch.train_accuracy,
        "train/learning_rate": epoch.learning_rate,
        **{f"dev/{name}": epoch.dev.get(name) for name in METRICS},
        f"dev/best_{metric}": epochs[best_epoch(epochs, metric) or 0].selection_score(metric),
        **{f"method/{name}": value for name, value in epoch.scalars.items()},
        **{f"needs_true_labels/{name}": value for name, value in epoch.diagnostics.items()},
        "stage": epoch.stage,
    }
    return {tag: value for tag, value in scalars.items() if value is not None}
