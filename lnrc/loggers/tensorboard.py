"""TensorBoard's view of a sweep: the driver writes each run's event file as its epochs end."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader
from tensorboard.compat.proto import event_pb2
from tensorboard.plugins.hparams.metadata import SESSION_START_INFO_TAG
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import SummaryWriter

from lnrc.loggers.events import EpochEnded, Event, Logger, Started
from lnrc.loggers.hparams import HParamColumns
from lnrc.search.job import Job
from lnrc.search.plan import Cell
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Epoch, best_epoch
from lnrc.utils import atomic
from lnrc.utils.formatting import format_params
from lnrc.utils.metrics import METRICS


class TensorBoardLogger(Logger):
    """Logs training and dev scores. Test scores stay out, since people tune by eye here."""

    def __init__(self, folder: SweepFolder, cells: Iterable[Cell]) -> None:
        self._root, self._columns = folder.tensorboard, HParamColumns(list(cells))
        self._runs: dict[str, tuple[SummaryWriter, list[Epoch]]] = {}
        _open_writer(self._root, self._columns.summary(_best_tag(self._columns.metric))).close()
        for path in list(self._root.glob("*/**/events.out.tfevents.*")):
            self._bring_up_to_date(path)

    def close(self) -> None:
        """Close the files of the runs that have not ended."""
        for file, _ in self._runs.values():
            file.close()

    def on_event(self, job: Job, event: Event) -> None:
        """Plot a job's epochs."""
        match event:
            case Started(epochs):
                self._begin(job, epochs)
            case EpochEnded(epoch):
                self._plot(job, epoch)

    def on_end(self, job: Job, record: object) -> None:
        """Close the job's file."""
        if job.key in self._runs:
            self._runs.pop(job.key)[0].close()

    def _bring_up_to_date(self, path: Path) -> None:
        """Add the present spec's columns to a run of an earlier one."""
        events = [event_pb2.Event.FromString(raw) for raw in RawEventFileLoader(str(path)).Load()]
        for event in events:
            is_values = any(value.tag == SESSION_START_INFO_TAG for value in event.summary.value)
            if is_values and self._columns.fill_in(event.summary):
                with atomic.replacing(path) as file:
                    for each in events:
                        RecordWriter(file).write(each.SerializeToString())

    def _begin(self, job: Job, earlier_epochs: list[Epoch]) -> None:
        self.on_end(job, None)
        name = self._run_name(job)
        self._runs[job.key] = _open_writer(self._root / name, self._columns.of_run(job, name)), []
        for epoch in earlier_epochs:
            self._plot(job, epoch)

    def _plot(self, job: Job, epoch: Epoch) -> None:
        (file, epochs), metric = self._runs[job.key], job.config.metric
        epochs.append(epoch)
        scalars = {
            "train/loss": epoch.loss,
            "train/accuracy": epoch.train_accuracy,
            "train/learning_rate": epoch.learning_rate,
            **{f"dev/{name}": epoch.dev.get(name) for name in METRICS},
            _best_tag(metric): epochs[best_epoch(epochs, metric) or 0].selection_score(metric),
            **{f"method/{name}": value for name, value in epoch.scalars.items()},
            **{f"needs_true_labels/{name}": value for name, value in epoch.diagnostics.items()},
            "stage": epoch.stage,
        }
        for tag, value in scalars.items():
            if value is not None:
                file.add_scalar(tag, value, len(epochs))
        file.flush()

    @staticmethod
    def _run_name(job: Job) -> str:
        """Name a run by what it is alone, so that every spec gives it the same folder."""
        method, values = job.config.method, job.config.method.model_dump()
        shown = {
            *method.space(job.config.training.epochs),
            *method.model_dump(exclude_defaults=True),
        }
        params = {key: value for key, value in values.items() if key in shown} | {"seed": job.seed}
        last = f"{format_params(params, ',')},{job.key[:6]}"
        parts = job.dataset, f"noise={job.config.noise.tag}", job.label
        return "/".join([*(_safe(part)[:80] for part in parts), _safe(last)[-200:]])


def _open_writer(folder: Path, hparams: Any) -> SummaryWriter:
    """Start a folder's only event file, with a summary for the HParams tab."""
    for earlier in folder.glob("events.out.tfevents.*"):
        earlier.unlink()
    writer = SummaryWriter(folder)
    assert writer.file_writer is not None
    writer.file_writer.add_summary(hparams)
    return writer


def _best_tag(metric: str) -> str:
    return f"dev/best_{metric}"


def _safe(text: str) -> str:
    return re.sub(r"[^\w=.,+-]|^\.", "_", text)
