"""A sweep's runs as TensorBoard and other trackers show them: named, and with their scalars."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from lnrc.config.settings import Params
from lnrc.loggers.cell_table import score_kind
from lnrc.search.cell_search import CellSearch
from lnrc.search.job import Job
from lnrc.search.plan import Cell
from lnrc.store.cells import Trial
from lnrc.store.records import Epoch, best_epoch
from lnrc.training.run import RunConfig
from lnrc.utils.formatting import format_params
from lnrc.utils.metrics import METRICS

_LONGEST_NAME = 220


@dataclass(frozen=True)
class NamedRun:
    """One seed of a row of `trials.csv`, or else a warm-up or a figure's point."""

    name: str
    job: Job
    settings: Params
    """Its data set, noise, method, seed, any trial's number, and all its hyperparameters."""
    trial: Trial | None = None
    """Its trial, once that has ended. Only the trial's first seed has it."""
    has_won: bool = False
    is_warm_up: bool = False


def named_runs(*searches: CellSearch) -> Iterator[NamedRun]:
    """List some cells' runs so far. One that several trials share has a name under each."""
    for search in searches:
        cell, jobs, configs = search.cell, search.runs.jobs, search.configs
        seeds = dict.fromkeys([*cell.trial_seeds, *cell.seeds])
        winner = None if search.record.error else search.winner
        ended = {n: trial for n, trial in enumerate(search.trials) if trial.state != "running"}
        for (number, config), seed in product(enumerate(configs), seeds):
            if job := jobs.get((config, seed)):
                is_listed = seed == cell.trial_seeds[0] and not cell.place.varies
                trial = ended.get(number) if is_listed else None
                yield NamedRun(*_describe(job, cell, config, number), trial, config == winner)
        for seed in seeds if cell.warm_up not in configs else ():
            if job := jobs.get((cell.warm_up, seed)):
                yield NamedRun(*_describe(job, cell, job.config, None), is_warm_up=True)


def without_spare_warm_ups(runs: Iterable[NamedRun]) -> list[NamedRun]:
    """Leave out each warm-up that is a trial's run too, and so has that trial's name."""
    runs = [*runs]
    of_trials = {run.job.key for run in runs if "trial" in run.settings}
    return [run for run in runs if not (run.is_warm_up and run.job.key in of_trials)]


def _describe(
    job: Job, cell: Cell, config: RunConfig, number: int | None
) -> tuple[str, Job, Params]:
    """Name a run. TensorBoard shows about 30 characters, so those must tell it from the others."""
    place, seed = cell.place, f"s{job.seed}"
    settings = config.values() | {"dataset": place.dataset, "noise": place.noise.tag}
    settings |= {"method": place.method, "model": config.model.label, "seed": job.seed}
    if number is None:
        parts = ["warm-up", place.noise.tag, seed, place.dataset]
        settings["method"] = "standard"
    elif place.varies:
        point = format_params({place.varies: place.params[place.varies]})
        parts = ["figure", point, seed, place.noise.tag, place.dataset]
    else:
        params = cell.space.params_of(config)
        parts = [place.method, place.noise.tag, f"t{number}", seed, place.dataset]
        parts += [format_params({key: params[key]}) for key in cell.space.axes if key in params]
        settings["trial"] = number
    name = re.sub(r"[^\w=.,+-]", "_", ",".join(parts)).encode()[:_LONGEST_NAME]
    return f"{name.decode(errors='ignore')},{job.key[:6]}", job, settings


def scalars_of(epochs: list[Epoch], config: RunConfig) -> dict[str, float]:
    """Return the scalars of the last of a run's epochs so far. No test score is among them."""
    epoch, metric = epochs[-1], config.metric
    best = epochs[best_epoch(epochs, metric) or 0]
    scalars = {
        "train/loss": epoch.loss,
        "train/accuracy": epoch.train_accuracy,
        "train/learning_rate": epoch.learning_rate,
        **{f"dev/{name}": epoch.dev.get(name) for name in METRICS},
        **{f"estimated/{name}": value for name, value in epoch.expected.items()},
        f"{score_kind(config.selection)}/best_{metric}": best.selection_score(metric),
        **{f"method/{name}": value for name, value in epoch.scalars.items()},
        **{f"needs_true_labels/{name}": value for name, value in epoch.diagnostics.items()},
        "stage": epoch.stage,
    }
    return {tag: value for tag, value in scalars.items() if value is not None}
