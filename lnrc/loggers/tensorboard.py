"""TensorBoard's view of a sweep: a folder of event files for each run of the present spec.

The records are the truth. A run that was trained earlier gets its events from those, and the
folders of other specs' runs are removed.
"""

import shutil
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from tensorboard.compat.proto import event_pb2
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard.summary import scalar

from lnrc.loggers.base import Logger
from lnrc.loggers.hparams import HParamColumns
from lnrc.loggers.named_runs import NamedRun, named_runs, scalars_of, without_spare_warm_ups
from lnrc.search.cell_search import CellSearch
from lnrc.search.events import Attempt, EpochEnded, Event, Started
from lnrc.search.scheduler import Scheduler
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Epoch
from lnrc.utils.digests import digest
from lnrc.utils.errors import DamagedRecordError

_EVENTS = "events.out.tfevents.*"


class TensorBoardLogger(Logger):
    """Logs training and dev scores. Test scores stay out, since people tune by eye here."""

    def __init__(self, folder: SweepFolder, scheduler: Scheduler) -> None:
        self._folder, self._root, self._scheduler = folder, folder.tensorboard, scheduler
        self._columns = HParamColumns([search.cell for search in scheduler.searches.values()])
        self._of_job = defaultdict[str, dict[str, NamedRun]](dict)
        self._files: dict[str, list[Path]] = {}
        _append(_new_file(self._root, ".columns"), [self._columns.summary()])
        self._remove_others()

    def close(self) -> None:
        """Remove the folders of names that a run has had only for a while."""
        with suppress(OSError):
            self._remove_others()

    def on_event(self, attempt: Attempt, event: Event) -> None:
        """Plot a job's epochs."""
        job = attempt.job
        if isinstance(event, Started):
            runs = without_spare_warm_ups(self._of_job[job.key].values())
            self._files[job.key] = [self._begin(run, attempt.epochs) for run in runs]
        for file in self._files[job.key] if isinstance(event, EpochEnded) else ():
            _plot(file, attempt.epochs, job.config.metric)

    def on_cells(self, searches: list[CellSearch]) -> None:
        """Plot the runs that were trained earlier, and give each trial that has ended its row."""
        runs = [run for search in searches for run in named_runs(search)]
        changed = [run for run in runs if self._of_job[run.job.key].get(run.name) != run]
        for run in changed:
            self._of_job[run.job.key][run.name] = run
        for run in changed:
            if run in without_spare_warm_ups(self._of_job[run.job.key].values()):
                self._write_from_records(run)

    def _write_from_records(self, run: NamedRun) -> None:
        folder = self._root / run.name
        with suppress(DamagedRecordError):
            is_plotted = any(folder.glob(f"{_EVENTS}.epochs"))
            if not is_plotted and (epochs := self._folder.progress(run.job.key).epochs):
                self._begin(run, epochs)
        values = self._columns.values_of(run)
        suffix = f".{digest([values, run.outcome])[:8]}.trial"
        if run.outcome and not any(folder.glob(_EVENTS + suffix)):
            value = run.outcome["value"]
            score = [] if value is None else [scalar(self._columns.score_tag, value)]
            _append(_new_file(folder, suffix), [hparams_pb(values, run.name), *score])

    def _begin(self, run: NamedRun, epochs: list[Epoch]) -> Path:
        file = _new_file(self._root / run.name, ".epochs")
        for count in range(1, len(epochs) + 1):
            _plot(file, epochs[:count], run.job.config.metric)
        return file

    def _remove_others(self) -> None:
        runs = [run for search in self._scheduler.searches.values() for run in named_runs(search)]
        names = {run.name for run in without_spare_warm_ups(runs)}
        for path in self._root.iterdir():
            if path.is_dir() and path.name not in names and any(path.rglob(_EVENTS)):
                shutil.rmtree(path)
            elif path.match(_EVENTS) and path.suffix != ".columns":
                path.unlink()


def _new_file(folder: Path, suffix: str) -> Path:
    """Name an event file, in the place of the folder's earlier one of that kind."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / _EVENTS.replace("*", f"{time.time():.6f}{suffix}")
    for earlier in folder.glob(_EVENTS + path.suffix):
        earlier.unlink()
    return path


def _append(path: Path, summaries: list[Any], step: int = 0) -> None:
    """Add events. `SummaryWriter` would do so in a thread, which prints a full disk's traceback."""
    events = [event_pb2.Event(wall_time=time.time(), step=step, summary=each) for each in summaries]
    with path.open("ab") as file:
        opening = [] if file.tell() else [event_pb2.Event(file_version="brain.Event:2")]
        for event in (*opening, *events):
            RecordWriter(file).write(event.SerializeToString())


def _plot(path: Path, epochs: list[Epoch], metric: str) -> None:
    _append(path, [scalar(*each) for each in scalars_of(epochs, metric).items()], len(epochs))
