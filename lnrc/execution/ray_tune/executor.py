"""Running jobs as Ray Tune trials, on workers that are reused.

Tune's own state is thrown away: a sweep resumes from its records, with a fresh Tuner.
"""

import logging
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import ray
from ray import tune
from ray.tune.experiment import Trial
from ray.tune.search import Searcher

from lnrc.config.resources import Resources
from lnrc.execution.dispatcher import Dispatcher, Executor
from lnrc.execution.ray_tune.cluster import connected, environment
from lnrc.execution.ray_tune.storage_actor import RemoteStorage
from lnrc.execution.ray_tune.trial import Shared, run_trial
from lnrc.execution.resources import TrialResources, allocate, describe
from lnrc.execution.worker import Failed, Started
from lnrc.utils.errors import LnrcError

_TUNE_SETTINGS = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": str(10**9),
    "RAY_AIR_NEW_OUTPUT": "0",
}


_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RayTuneExecutor(Executor):
    """Joins the Ray at `address`, or starts one on this machine."""

    resources: Resources
    address: str | None

    def run(self, dispatcher: Dispatcher) -> None:
        """Run one Tune experiment, and another with fewer trials whenever memory runs out."""
        with connected(self.address), environment(_TUNE_SETTINGS):
            share = allocate(self.resources, ray.cluster_resources(), can_grow=bool(self.address))
            corpora = {key: ray.put(corpus) for key, corpus in dispatcher.corpora.items()}
            shared = Shared(corpora, RemoteStorage(dispatcher.folder), self.resources)
            try:
                while not dispatcher.scheduler.finished:
                    dispatcher.use(share)
                    _run_experiment(dispatcher, share, shared)
                    if dispatcher.scheduler.running:
                        raise LnrcError("Ray Tune stopped early. The same command carries on.")
                    share = dispatcher.wanted_resources
            finally:
                ray.kill(shared.storage.actor)


def _run_experiment(dispatcher: Dispatcher, share: TrialResources, shared: Shared) -> None:
    events = _Events(dispatcher, share)
    with tempfile.TemporaryDirectory(prefix="lnrc-tune-", ignore_cleanup_errors=True) as scratch:
        tuner = tune.Tuner(
            tune.with_resources(tune.with_parameters(run_trial, shared=shared), share.demand),
            tune_config=tune.TuneConfig(
                search_alg=_Jobs(dispatcher),
                num_samples=-1,
                max_concurrent_trials=share.slots,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig("sweep", scratch, verbose=0, callbacks=[events]),
        )
        try:
            tuner.fit()
        except Exception:
            if events.error is None:
                raise
    if events.error:
        raise events.error


class _Stateless:
    """Pickles as nothing. Tune saves its searcher and callbacks for a resume that is never used."""

    def __getstate__(self) -> dict[str, Any]:
        return {}


class _Jobs(_Stateless, Searcher):
    """Suggests the next job of any cell, and nothing while all of them wait."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__(metric="training_iteration", mode="max")
        self._dispatcher = dispatcher

    def suggest(self, trial_id: str) -> Any:
        if self._dispatcher.finished:
            return Searcher.FINISHED
        job = self._dispatcher.next_job()
        return {"job": job} if job else None

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """Leave it to `_Events`, which also learns the cause of an error."""


class _Events(_Stateless, tune.Callback):
    """Passes on what happens to trials. Tune would bury an error raised here, so it is kept."""

    def __init__(self, dispatcher: Dispatcher, share: TrialResources) -> None:
        self.error: Exception | None = None
        self._dispatcher, self._wanted = dispatcher, describe(share.demand)

    def on_step_end(self, iteration: int, trials: list[Trial], **info: Any) -> None:
        if self.error:
            raise self.error
        self._dispatcher.tick(
            lambda: f"a worker with {self._wanted} (Ray has {describe(ray.cluster_resources())})"
        )

    def on_trial_result(
        self, iteration: int, trials: list[Trial], trial: Trial, result: dict[str, Any], **info: Any
    ) -> None:
        job, event = trial.config["job"], result["event"]
        with self._keeping_errors():
            self._dispatcher.warn_once(result.get("warning"))
            if job.warm_up and isinstance(event, Started):
                _log.debug("%s reads the loss table in object %s", job.name, result["table"])
            self._dispatcher.report(job, event)

    def on_trial_complete(
        self, iteration: int, trials: list[Trial], trial: Trial, **info: Any
    ) -> None:
        with self._keeping_errors():
            self._dispatcher.end(trial.config["job"])

    def on_trial_error(
        self, iteration: int, trials: list[Trial], trial: Trial, **info: Any
    ) -> None:
        with self._keeping_errors():
            self._dispatcher.report(trial.config["job"], _death(str(trial.get_error())))
            self._dispatcher.end(trial.config["job"])

    @contextmanager
    def _keeping_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.error = self.error or error


def _death(traceback: str) -> Failed:
    """Find the cause in Ray's long account of a worker's death."""
    if "OutOfMemoryError" in traceback or "low on memory" in traceback:
        return Failed("memory", "Ray ended the worker because its node was low on memory.")
    errors = re.findall(r"(?m)^[\w.]*(?:Error|Exception)\b[^:\n]*: (.*)", traceback)
    return Failed("lost", errors[-1][:300] if errors else "")
