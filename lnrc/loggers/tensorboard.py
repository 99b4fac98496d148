"""TensorBoard's view of a sweep: a folder of event files for each run of the present spec.

The records are the truth. A run that was trained earlier gets its events from those, and the
folders of other specs' runs are removed.
"""

import shutil
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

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
        self._live: dict[str, tuple[list[SummaryWriter], list[Epoch]]] = {}
        with _replacing(self._root, ".columns") as writer:
            _add(writer, self._columns.summary())
        self._catch_up()
        self._remove_others()

    def close(self) -> None:
        """Close the files of the runs that have not ended."""
        for key in [*self._live]:
            self._close(key)
        self._catch_up()
        self._remove_others()

    def on_event(self, job: Job, event: Event) -> None:
        """Plot a job's epochs."""
        match event:
            case Started(epochs):
                self._close(job.key)
                self._catch_up()
                writers = [self._open(run, epochs) for run in self._of_job[job.key].values()]
                self._live[job.key] = writers, [*epochs]
            case EpochEnded(epoch):
                writers, epochs = self._live[job.key]
                epochs.append(epoch)
                for writer in writers:
                    _plot(writer, epochs, job.config.metric)
                    writer.flush()

    def on_end(self, job: Job, record: object) -> None:
        """Close the job's files, and list the trials that have ended in the HParams tab."""
        self._close(job.key)
        self._catch_up()
        for run in self._of_job[job.key].values():
            self._write_from_records(run)

    def _close(self, key: str) -> None:
        for writer in self._live.pop(key, ([], []))[0]:
            writer.close()

    def _catch_up(self) -> None:
        for run in self._runs.refresh():
            self._of_job[run.job.key][run.name] = run
            self._write_from_records(run)
            values = self._columns.values_of(run) if run.outcome else None
            folder, suffix = self._root / run.name, f".{digest([values, run.outcome])[:8]}.trial"
            if values and not any(folder.glob(_EVENTS + suffix)):
                with _replacing(folder, suffix) as writer:
                    _add(writer, self._columns.of_trial(values, run.name))
                    if run.outcome["value"] is not None:
                        writer.add_scalar(self._columns.score_tag, run.outcome["value"], 0)

    def _write_from_records(self, run: NamedRun) -> None:
        with suppress(DamagedRecordError):
            is_plotted = any((self._root / run.name).glob(f"{_EVENTS}.epochs"))
            if not (is_plotted or run.job.key in self._live) and (
                epochs := run.epochs(self._folder)
            ):
                self._open(run, epochs).close()

    def _open(self, run: NamedRun, epochs: list[Epoch]) -> SummaryWriter:
        writer = _replacing(self._root / run.name, ".epochs")
        for count in range(1, len(epochs) + 1):
            _plot(writer, epochs[:count], run.job.config.metric)
        return writer

    def _remove_others(self) -> None:
        names = {run.name for run in self._runs}
        for path in self._root.iterdir():
            if path.is_dir() and path.name not in names and any(path.rglob(_EVENTS)):
                shutil.rmtree(path)
            elif path.match(_EVENTS) and path.suffix != ".columns":
                path.unlink()


def _replacing(folder: Path, suffix: str) -> SummaryWriter:
    """Start an event file in the place of the folder's earlier one of that kind."""
    for earlier in folder.glob(_EVENTS + Path(f"_{suffix}").suffix):
        earlier.unlink()
    return SummaryWriter(folder, filename_suffix=suffix)


def _add(writer: SummaryWriter, summary: object) -> None:
    assert writer.file_writer is not None
    writer.file_writer.add_summary(summary)


def _plot(writer: SummaryWriter, epochs: list[Epoch], metric: str) -> None:
    for tag, value in scalars_of(epochs, metric).items():
        writer.add_scalar(tag, value, len(epochs))
