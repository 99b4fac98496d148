"""TensorBoard's view of a sweep: the driver writes each run's event file as its epochs end."""

import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader
from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.plugins.hparams.metadata import SESSION_START_INFO_TAG
from tensorboard.summary.writer.record_writer import RecordWriter

from lnrc.execution.events import EpochEnded, Event, Started
from lnrc.execution.hparams import Columns
from lnrc.execution.logger import Logger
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
        self._root, self._columns = folder.tensorboard, Columns(list(cells))
        self._runs: dict[str, tuple[_EventFile, list[Epoch]]] = {}
        schema = _EventFile(self._root)
        schema.add(self._columns.summary(_best_tag(self._columns.metric)))
        schema.close()
        for path in list(self._root.glob("*/**/events.out.tfevents.*")):
            self._bring_up_to_date(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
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
        self._runs[job.key] = file, _ = _EventFile(self._root / name), []
        file.add(self._columns.of_run(job, name))
        for epoch in earlier_epochs:
            self._plot(job, epoch)

    def _plot(self, job: Job, epoch: Epoch) -> None:
        (file, epochs), metric = self._runs[job.key], job.config.metric
        epochs.append(epoch)
        scalars = {
            "train/loss": epoch.loss,
            "train/accuracy": epoch.train_accuracy,
            "train/learning_rate": epoch.learning_rate,
            **{f"dev/{name}": epoch.dev_score(name) for name in METRICS},
            _best_tag(metric): epochs[best_epoch(epochs, metric) or 0].dev_score(metric),
            **{f"method/{name}": value for name, value in epoch.scalars.items()},
            **{f"needs_true_labels/{name}": value for name, value in epoch.diagnostics.items()},
            "stage": epoch.stage,
        }
        summary = summary_pb2.Summary()
        for tag, value in scalars.items():
            if value is not None:
                summary.value.add(tag=tag, simple_value=value)
        file.add(summary, step=len(epochs))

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


class _EventFile:
    """A folder's only event file. It needs no thread, unlike the writers that PyTorch has."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for earlier in folder.glob("events.out.tfevents.*"):
            earlier.unlink()
        self._records = RecordWriter((folder / f"events.out.tfevents.{time.time_ns()}").open("wb"))
        self._write(file_version="brain.Event:2")

    def add(self, summary: Any, step: int = 0) -> None:
        self._write(summary=summary, step=step)

    def close(self) -> None:
        self._records.close()

    def _write(self, **fields: Any) -> None:
        self._records.write(event_pb2.Event(wall_time=time.time(), **fields).SerializeToString())
        self._records.flush()


def _best_tag(metric: str) -> str:
    return f"dev/best_{metric}"


def _safe(text: str) -> str:
    return re.sub(r"[^\w=.,+-]|^\.", "_", text)
