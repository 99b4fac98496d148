"""Sending a sweep's runs to MLflow, or to a tracker of the user's own. None can cost a result."""

import logging
import os
import queue
import re
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol, cast

from lnrc.config.settings import Params
from lnrc.loggers.base import Logger
from lnrc.loggers.named_runs import NamedRun, named_runs, scalars_of, without_spare_warm_ups
from lnrc.search.cell_search import CellSearch
from lnrc.search.scheduler import Scheduler
from lnrc.store.folder import SweepFolder
from lnrc.utils.errors import InputError, LnrcError, explain

# How long a sweep that has ended waits for a tracker that makes no progress.
_PATIENCE_SECONDS = 60
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrackedRun:
    """A run that has ended. Its `name` is the one in TensorBoard, and the same in every command."""

    name: str
    params: Params
    state: str
    epochs: list[dict[str, float]]


class Tracker(Protocol):
    """What `loggers` names. It is made with the sweep's folder and its title."""

    def log_run(self, run: TrackedRun) -> None:
        """Take a run. A sweep that is resumed gives its earlier runs again."""


class MLflowTracker:
    """Writes to the store that MLFLOW_TRACKING_URI names, or else to one in the sweep's folder."""

    def __init__(self, folder: Path, title: str) -> None:
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        from mlflow import MlflowClient

        own_store = None if "MLFLOW_TRACKING_URI" in os.environ else (folder / "mlruns").as_uri()
        self._client = MlflowClient(own_store and f"sqlite:///{folder / 'mlflow.db'}")
        client, name = self._client, os.environ.get("MLFLOW_EXPERIMENT_NAME")
        number = None if name else os.environ.get("MLFLOW_EXPERIMENT_ID")
        name = name or title
        found = client.get_experiment(number) if number else client.get_experiment_by_name(name)
        if found and found.lifecycle_stage == "deleted":
            raise LnrcError(
                f"Its experiment {found.name!r} was deleted. Restore it with `mlflow experiments "
                f"restore -x {found.experiment_id}` on that store, or set MLFLOW_EXPERIMENT_NAME."
            )
        self._id = found.experiment_id if found else client.create_experiment(name, own_store)

    def log_run(self, run: TrackedRun) -> None:
        """Add a run, unless the store has it whole."""
        from mlflow.entities import Metric, Param

        client, now = self._client, int(1000 * time.time())
        params = {name: str(value) for name, value in run.params.items()}
        # A name ends with its run's key, which several trials may share.
        for earlier in client.search_runs([self._id], f"run_name LIKE '%{run.name[-7:]}'"):
            if earlier.info.run_name != run.name and earlier.data.params != params:
                continue
            if earlier.data.tags.get("state") == run.state and earlier.info.status != "RUNNING":
                return
            client.delete_run(earlier.info.run_id)
        own = client.create_run(self._id, tags={"state": run.state}, run_name=run.name).info.run_id
        metrics = [
            Metric(re.sub(r"[^\w/. -]", "_", tag), value, now, step)
            for step, scalars in enumerate(run.epochs, 1)
            for tag, value in scalars.items()
        ]
        client.log_batch(own, metrics, [Param(*each) for each in params.items()])
        client.set_terminated(own, "FAILED" if run.state in ("failed", "diverged") else "FINISHED")


def find_tracker(name: str) -> Callable[[Path, str], Tracker]:
    """Return the class that an entry of `loggers` names."""
    if name == "mlflow":
        if not find_spec("mlflow"):
            raise InputError("loggers: mlflow is not installed. Run pip install '.[mlflow]'.")
        return MLflowTracker
    try:
        return cast(Callable[[Path, str], Tracker], resolve_name(name))
    except Exception as error:
        raise InputError(
            f"loggers: {name} is neither mlflow nor a module:Class to import. {explain(error)}"
        ) from None


class TrackerLogger(Logger):
    """Hands each run that has ended to a tracker, in a thread, so that it can only lose itself."""

    def __init__(self, name: str, folder: SweepFolder, scheduler: Scheduler, title: str) -> None:
        self._name, self._folder, self._scheduler = name, folder, scheduler
        self._queue, self._sent = queue.Queue[TrackedRun | None](), set[str]()
        self._thread = threading.Thread(target=self._send, args=[title], daemon=True)
        self._thread.start()

    def on_cells(self, searches: list[CellSearch]) -> None:
        """Send the trials that have ended."""
        self._enqueue(run for run in named_runs(*searches) if run.trial)

    def close(self) -> None:
        """Send the other seeds and the warm-ups too, and wait while the tracker makes progress."""
        self._enqueue(without_spare_warm_ups(named_runs(*self._scheduler.searches.values())))
        self._queue.put(None)
        while self._thread.is_alive():
            left = self._queue.qsize()
            self._thread.join(_PATIENCE_SECONDS)
            if self._thread.is_alive() and self._queue.qsize() == left:
                self._warn("It does not answer.")
                return

    def _enqueue(self, runs: Iterable[NamedRun]) -> None:
        for run in runs:
            if run.name not in self._sent and (run.trial or self._folder.has_run(run.job.key)):
                self._sent.add(run.name)
                epochs, config = self._folder.progress(run.job.key).epochs, run.job.config
                scalars = [scalars_of(epochs[: n + 1], config) for n in range(len(epochs))]
                state = run.trial.state if run.trial else "complete"
                self._queue.put(TrackedRun(run.name, run.settings, state, scalars))

    def _send(self, title: str) -> None:
        try:
            tracker = find_tracker(self._name)(self._folder.root, title)
            for run in iter(self._queue.get, None):
                tracker.log_run(run)
        except (Exception, SystemExit) as error:
            self._warn(explain(error))

    def _warn(self, cause: str) -> None:
        remedy = "No result is lost. Once that is mended, the same command sends the runs again."
        _log.warning("The logger %s has stopped. %s %s", self._name, cause, remedy)
