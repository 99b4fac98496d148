"""Running jobs on Ray Tune. Each of its trials is a lease of a worker, which is reused.

Tune's own state is thrown away: a sweep resumes from its records, with a fresh Tuner.
"""

import re
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import ray
from ray import tune
from ray.exceptions import OutOfMemoryError
from ray.tune.experiment import Trial
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import Searcher

from lnrc.config.resources import Resources
from lnrc.execution.dispatcher import Dispatcher
from lnrc.execution.ray_tune import private
from lnrc.execution.ray_tune.cluster import connected, environment
from lnrc.execution.ray_tune.lease import run_lease
from lnrc.execution.ray_tune.pool import WorkerPool
from lnrc.execution.ray_tune.supply import hardware_at_most
from lnrc.execution.resources import allocate
from lnrc.search.events import Failed
from lnrc.utils.errors import LnrcError

_TUNE_SETTINGS = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": str(10**9),
    "RAY_AIR_NEW_OUTPUT": "0",
}
_LOW_ON_MEMORY = Failed("memory", "Ray ended the worker because its node was low on memory.")


def run_on_ray(dispatcher: Dispatcher, resources: Resources, address: str | None) -> None:
    """Join the Ray at `address`, or start one on this machine, and train every job there.

    That takes one Tune experiment, and another if GPUs join the cluster or memory runs out.
    """
    dispatcher.tick(lambda: "Ray to start")
    with connected(address):
        objects = {key: ray.put(corpus) for key, corpus in dispatcher.corpora.items()}
        while not dispatcher.scheduler.finished:
            hardware = hardware_at_most() if address else ray.cluster_resources()
            share = allocate(resources, hardware, can_grow=bool(address))
            with closing(WorkerPool(dispatcher, resources, share, objects)) as pool:
                _run_experiment(pool, bool(address) or resources.device == "cuda")
            if not (pool.is_closing or dispatcher.scheduler.finished):
                raise LnrcError("Ray Tune stopped early. The same command carries on.")


def _run_experiment(pool: WorkerPool, needs_gpu: bool) -> None:
    given = {"mailbox": pool.mailbox, "resources": pool.resources, "needs_gpu": needs_gpu}
    events, share = _Events(pool), pool.share
    with (
        environment(_TUNE_SETTINGS | {"TUNE_MAX_PENDING_TRIALS_PG": str(share.slots)}),
        tempfile.TemporaryDirectory(prefix="lnrc-tune-", ignore_cleanup_errors=True) as scratch,
        private.cleaning_up_after_tune(),
    ):
        tuner = tune.Tuner(
            tune.with_resources(tune.with_parameters(run_lease, **given), share.demand),
            tune_config=tune.TuneConfig(
                search_alg=_Leases(pool),
                scheduler=_NewestFirst(),
                num_samples=-1,
                max_concurrent_trials=share.slots,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig("sweep", scratch, verbose=0, callbacks=[events], stop=events),
        )
        try:
            tuner.fit()
        except Exception as error:
            _check_daemons()
            # Tune takes a worker's death in its stride, unless the memory monitor has killed it.
            if isinstance(error.__cause__, OutOfMemoryError):
                pool.lose_all(_LOW_ON_MEMORY)
            elif events.error is None:
                raise
    if events.error:
        raise events.error


class _Stateless:
    """Pickles as nothing. Tune saves its searcher and callbacks for a resume that is never used."""

    def __getstate__(self) -> dict[str, Any]:
        return {}


class _Leases(_Stateless, Searcher):
    """Suggests a lease whenever the pool wants one. Its job comes later, through the mailbox."""

    def __init__(self, pool: WorkerPool) -> None:
        super().__init__(metric="training_iteration", mode="max")
        self._pool = pool

    def suggest(self, trial_id: str) -> Any:
        if self._pool.finished:
            return Searcher.FINISHED
        return {"lease": trial_id} if self._pool.admit(trial_id) else None

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """Leave it to `_Events`, which also learns the cause of an error."""


class _NewestFirst(FIFOScheduler):
    """Gives a free worker to the newest lease.

    An older one has a worker on its way, which Tune would cancel. With leases shorter than a
    worker's start, no second worker would ever come.
    """

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        trials = reversed(tune_controller.get_trials())
        return next((trial for trial in trials if trial.status == Trial.PENDING), None)


class _Events(_Stateless, tune.Callback, tune.Stopper):
    """Passes on what happens to leases. Tune would bury an error raised here, so it is kept."""

    def __init__(self, pool: WorkerPool) -> None:
        self.error: Exception | None = None
        self._pool = pool

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        """Stop no single lease."""
        return False

    def stop_all(self) -> bool:
        """End the experiment without waiting for the workers of leases that are still pending."""
        return self._pool.finished

    def on_step_end(self, iteration: int, trials: list[Trial], **info: Any) -> None:
        _check_daemons()
        if self.error:
            raise self.error
        self._pool.hand_out()
        self._pool.tick()

    def on_trial_result(
        self, iteration: int, trials: list[Trial], trial: Trial, result: dict[str, Any], **info: Any
    ) -> None:
        with self._keeping_errors():
            # Tune keeps each trial's last result, which would hold on to the weights in it.
            while result["messages"]:
                self._pool.receive(trial.trial_id, result["messages"].pop(0))
            self._pool.hand_out()

    def on_trial_complete(
        self, iteration: int, trials: list[Trial], trial: Trial, **info: Any
    ) -> None:
        self._pool.complete(trial.trial_id)

    def on_trial_error(
        self, iteration: int, trials: list[Trial], trial: Trial, **info: Any
    ) -> None:
        with self._keeping_errors():
            _check_daemons()
            self._pool.lose(trial.trial_id, _death(str(trial.get_error())))

    @contextmanager
    def _keeping_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.error = self.error or error


def _check_daemons() -> None:
    if name := private.dead_daemon():
        raise LnrcError(
            f"Ray has stopped: its {name} has died, as it may when memory runs out. Nothing "
            "finished is lost, and the same command carries on."
        )


def _death(traceback: str) -> Failed:
    """Find the cause in Ray's long account of a worker's death."""
    if "OutOfMemoryError" in traceback or "low on memory" in traceback:
        return _LOW_ON_MEMORY
    errors = re.findall(r"(?m)^[\w.]*(?:Error|Exception)\b[^:\n]*: (.*)", traceback)
    return Failed("lost", errors[-1][:300] if errors else "Ray gives no cause.")
