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
from lnrc.loggers.hparams import WINNER_TAG, HParamColumns
from lnrc.loggers.named_runs import NamedRun, named_runs, scalars_of, without_spare_warm_ups
from lnrc.search.cell_search import CellSearch
from lnrc.search.events import Attempt, EpochEnded, Event, Started
from lnrc.search.scheduler import Scheduler
from lnrc.store.cells import Trial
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
        self._files: dict[str, Path] = {}
        """By a run's name, the file that its next epoch goes to."""
        # An open TensorBoard reads a folder's columns once, so other columns get another folder.
        summary = self._columns.summary()
        self._of_columns = f"columns-{digest(summary.SerializeToString().hex())[:6]}"
        _append(_new_file(self._root / self._of_columns, ".columns"), [summary])
        self._remove_others()

    def close(self) -> None:
        """Remove the folders of names that a run has had only for a while."""
        with suppress(OSError):
            self._remove_others()

    def on_event(self, attempt: Attempt, event: Event) -> None:
        """Plot a job's epochs."""
        if isinstance(event, Started | EpochEnded):
            for run in without_spare_warm_ups(self._of_job[attempt.job.key].values()):
                if isinstance(event, EpochEnded) and run.name in self._files:
                    _plot(self._files[run.name], attempt.epochs, run)
                else:
                    self._begin(run, attempt.epochs)

    def on_cells(self, searches: list[CellSearch]) -> None:
        """Plot the runs that were trained earlier, and give each trial that has ended its row."""
        known, runs = self._of_job, named_runs(*searches)
        changed = [run for run in runs if not run.trial or known[run.job.key].get(run.name) != run]
        for run in changed:
            known[run.job.key][run.name] = run
        for run in changed:
            is_plotted = any((self._root / run.name).glob(f"{_EVENTS}.epochs"))
            if not is_plotted and run in without_spare_warm_ups(known[run.job.key].values()):
                with suppress(DamagedRecordError):
                    if epochs := self._folder.progress(run.job.key).epochs:
                        self._begin(run, epochs)
            if run.trial:
                self._write_row(run, run.trial)

    def _write_row(self, run: NamedRun, trial: Trial) -> None:
        row = self._columns.row(run.settings | {"state": trial.state})
        scores = {self._columns.score_tag: trial.value, WINNER_TAG: run.has_won}
        folder, suffix = self._root / run.name, f".{digest([row, scores])[:8]}.trial"
        if not any(path.stat().st_size for path in folder.glob(_EVENTS + suffix)):
            scalars = [scalar(tag, float(each)) for tag, each in scores.items() if each is not None]
            _append(_new_file(folder, suffix), [hparams_pb(row, run.name), *scalars])
            # TensorBoard follows only a folder's latest file.
            self._files.pop(run.name, None)

    def _begin(self, run: NamedRun, epochs: list[Epoch]) -> None:
        self._files[run.name] = _new_file(self._root / run.name, ".epochs")
        for count in range(1, len(epochs) + 1):
            _plot(self._files[run.name], epochs[:count], run)

    def _remove_others(self) -> None:
        runs = named_runs(*self._scheduler.searches.values())
        names = {self._of_columns, *(run.name for run in without_spare_warm_ups(runs))}
        for path in self._root.iterdir():
            if path.is_dir() and path.name not in names and any(path.rglob(_EVENTS)):
                shutil.rmtree(path)
            elif path.match(_EVENTS):
                path.unlink()


def _new_file(folder: Path, suffix: str) -> Path:
    """Name an event file, and empty the folder's earlier ones of that kind.

    An open TensorBoard would stop following a run whose file is deleted.
    """
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / _EVENTS.replace("*", f"{time.time():.6f}{suffix}")
    for earlier in folder.glob(_EVENTS + path.suffix):
        earlier.write_bytes(b"")
    return path


def _append(path: Path, summaries: list[Any], step: int = 0) -> None:
    """Add events. `SummaryWriter` would do so in a thread, which prints a full disk's traceback."""
    opening = [event_pb2.Event(file_version="brain.Event:2")]
    if step:
        # This makes an open TensorBoard forget the epochs of an earlier attempt.
        opening.append(event_pb2.Event(step=step, session_log={"status": "START"}))
    events = [event_pb2.Event(wall_time=time.time(), step=step, summary=each) for each in summaries]
    with path.open("ab") as file:
        for event in events if file.tell() else [*opening, *events]:
            RecordWriter(file).write(event.SerializeToString())


def _plot(path: Path, epochs: list[Epoch], run: NamedRun) -> None:
    scalars = scalars_of(epochs, run.job.config)
    _append(path, [scalar(tag, value) for tag, value in scalars.items()], len(epochs))
