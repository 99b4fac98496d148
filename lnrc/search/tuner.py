"""One Ray Tune experiment that runs every job of a schedule.

Tune's own state is thrown away: a sweep resumes from its records, with a fresh Tuner.
"""

import logging
import math
import tempfile
from typing import Any

import ray
from ray import tune
from ray.tune.experiment import Trial
from ray.tune.search import Searcher

from lnrc.errors import InputError
from lnrc.search.board import Board
from lnrc.search.cluster import connected, environment
from lnrc.search.job import Job
from lnrc.search.keeper import start_keeper
from lnrc.search.progress import Progress
from lnrc.search.schedule import Schedule
from lnrc.search.worker import Shared, run_trial
from lnrc.spec import Resources
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Epoch

_TUNE_SETTINGS = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": str(10**9),
    "RAY_AIR_NEW_OUTPUT": "0",
}
# An autoscaler adds nodes only for trials that are waiting, so a cluster gets more than fit.
_CLUSTER_BACKLOG = 64

_log = logging.getLogger(__name__)


def run_schedule(
    schedule: Schedule, folder: SweepFolder, resources: Resources, address: str | None
) -> None:
    """Run jobs until none is left."""
    with (
        Progress(schedule) as progress,
        connected(address),
        environment(_TUNE_SETTINGS),
        tempfile.TemporaryDirectory(prefix="lnrc-tune-", ignore_cleanup_errors=True) as scratch,
    ):
        demand, slots = share_out(resources, ray.cluster_resources(), can_grow=bool(address))
        corpora = {cell.corpus.digest: cell.corpus for cell in schedule.plan.cells.values()}
        keeper = start_keeper(folder)
        shared = Shared({k: ray.put(v) for k, v in corpora.items()}, keeper, resources.threads)
        try:
            tune.Tuner(
                tune.with_resources(tune.with_parameters(run_trial, shared=shared), demand),
                tune_config=tune.TuneConfig(
                    search_alg=_Jobs(schedule),
                    num_samples=-1,
                    max_concurrent_trials=slots,
                    reuse_actors=True,
                    trial_dirname_creator=lambda trial: trial.trial_id,
                ),
                run_config=tune.RunConfig(
                    name="sweep",
                    storage_path=scratch,
                    verbose=0,
                    callbacks=[_Events(schedule, folder, progress)],
                ),
            ).fit()
        finally:
            ray.kill(keeper)


def share_out(
    resources: Resources, cluster: dict[str, float], can_grow: bool
) -> tuple[dict[str, float], int]:
    """Decide what each trial asks for, and how many may be under way at once."""
    cpus, gpus = cluster.get("CPU", 0), cluster.get("GPU", 0)
    if not can_grow and resources.device == "cuda" and not gpus:
        raise InputError("resources.device is cuda, but Ray finds no GPU. Set it to auto or cpu.")
    if not can_grow and resources.threads > cpus:
        raise InputError(f"resources.threads is above the {cpus:g} cores here. Lower it.")
    demand, slots = {"CPU": float(resources.threads)}, int(cpus // resources.threads)
    if resources.device == "cuda" or (resources.device == "auto" and gpus):
        # Ray counts in ten-thousandths, so a third must be rounded down for three to fit.
        demand["GPU"] = math.floor(10_000 / resources.trials_per_gpu) / 10_000
        slots = min(slots, int(gpus) * resources.trials_per_gpu)
    if can_grow:
        slots += _CLUSTER_BACKLOG
    return demand, min(slots, resources.max_concurrent or slots)


class _Stateless:
    """Tune pickles its searcher and callbacks for a resume that is never used."""

    def __getstate__(self) -> dict[str, Any]:
        return {}


class _Jobs(_Stateless, Searcher):
    """Suggests the next job of any cell, and nothing while all of them wait."""

    def __init__(self, schedule: Schedule) -> None:
        super().__init__(metric="started", mode="max")
        self._schedule = schedule

    def suggest(self, trial_id: str) -> Any:
        if self._schedule.finished:
            return Searcher.FINISHED
        job = self._schedule.start_next()
        return {"job": job} if job else None

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """Leave it to `_Events`, which also learns the cause of an error."""


class _Events(_Stateless, tune.Callback):
    """Passes on what trials report, on the driver."""

    def __init__(self, schedule: Schedule, folder: SweepFolder, progress: Progress) -> None:
        self._schedule, self._folder, self._progress = schedule, folder, progress
        self._board = Board(folder.tensorboard)

    def on_step_end(self, iteration: int, trials: list[Trial], **info: Any) -> None:
        self._progress.refresh()

    def on_trial_result(
        self, iteration: int, trials: list[Trial], trial: Trial, result: dict[str, Any], **info: Any
    ) -> None:
        job: Job = trial.config["job"]
        if "started" in result:
            if table := result["loss_table_object"]:
                _log.debug("%s reads the loss table in object %s", job.name, table)
            self._board.start(job)
            self._progress.start(job)
        elif "epoch" in result:
            epoch = Epoch.model_validate_json(result["epoch"])
            self._board.add_epoch(job, epoch)
            self._progress.advance(job, epoch.examples)

    def on_trial_complete(
        self, iteration: int, trials: list[Trial], trial: Trial, **info: Any
    ) -> None:
        self._end(trial.config["job"], trial.last_result.get("failure", "It left no record."))

    def on_trial_error(
        self, iteration: int, trials: list[Trial], trial: Trial, **info: Any
    ) -> None:
        cause = str(trial.get_error() or "").strip().rpartition("\n")[2]
        self._end(trial.config["job"], f"Its worker was lost. {cause}")

    def _end(self, job: Job, reason_if_missing: str) -> None:
        self._progress.end(job)
        if record := self._folder.training(job.key):
            self._board.finish(job, record)
            self._schedule.finish(job)
        else:
            self._schedule.fail(job, reason_if_missing)
