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
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard.summary import scalar

from lnrc.loggers.events import EpochEnded, Event, Logger, Started
from lnrc.loggers.hparams import HParamColumns
from lnrc.loggers.named_runs import NamedRun, NamedRuns, scalars_of
from lnrc.search.job import Job
from lnrc.search.scheduler import Scheduler
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Epoch
from lnrc.utils.digests import digest
from lnrc.utils.errors import DamagedRecordError

_EVENTS = "events.out.tfevents.*"


class TensorBoardLogger(Logger):
    """Logs training and dev scores. Test scores stay out, since people tune by eye here."""

    def __init__(self, folder: SweepFolder, scheduler: Scheduler) -> None:
        self._folder, self._root, self._runs = folder, folder.tensorboard, NamedRuns(scheduler)
        self._columns = HParamColumns([*scheduler.cells.values()])
        self._of_job = defaultdict[str, dict[str, NamedRun]](dict)
        self._live: dict[str, tuple[list[Path], list[Epoch]]] = {}
        _append(_new_file(self._root, ".columns"), [self._columns.summary()])
        self._catch_up()
        self._remove_others()

    def close(self) -> None:
        """Bring the folders up to the records."""
        with suppress(OSError):
            self._catch_up()
            self._remove_others()

    def on_event(self, job: Job, event: Event) -> None:
        """Plot a job's epochs."""
        match event:
            case Started(epochs):
                self._catch_up()
                files = [self._begin(run, epochs) for run in self._of_job[job.key].values()]
                self._live[job.key] = files, [*epochs]
            case EpochEnded(epoch):
                files, epochs = self._live[job.key]
                epochs.append(epoch)
                for file in files:
                    _plot(file, epochs, job.config.metric)

    def on_end(self, job: Job, record: object) -> None:
        """List the trials that have ended in the HParams tab."""
        self._live.pop(job.key, None)
        self._catch_up()
        for run in self._of_job[job.key].values():
            self._write_from_records(run)

    def _catch_up(self) -> None:
        for run in self._runs.refresh():
            self._of_job[run.job.key][run.name] = run
            self._write_from_records(run)
            values = self._columns.values_of(run) if run.outcome else None
            folder, suffix = self._root / run.name, f".{digest([values, run.outcome])[:8]}.trial"
            if values and not any(folder.glob(_EVENTS + suffix)):
                value, row = run.outcome["value"], self._columns.of_trial(values, run.name)
                score = [] if value is None else [scalar(self._columns.score_tag, value)]
                _append(_new_file(folder, suffix), [row, *score])

    def _write_from_records(self, run: NamedRun) -> None:
        with suppress(DamagedRecordError):
            is_plotted = any((self._root / run.name).glob(f"{_EVENTS}.epochs"))
            if not (is_plotted or run.job.key in self._live) and (
                epochs := run.epochs(self._folder)
            ):
                self._begin(run, epochs)

    def _begin(self, run: NamedRun, epochs: list[Epoch]) -> Path:
        file = _new_file(self._root / run.name, ".epochs")
        for count in range(1, len(epochs) + 1):
            _plot(file, epochs[:count], run.job.config.metric)
        return file

    def _remove_others(self) -> None:
        names = {run.name for run in self._runs}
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
