"""TensorBoard's view of a sweep: the driver writes each run's event file as its epochs end."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from tensorboard.plugins.hparams import summary_v2 as hparams
from torch.utils.tensorboard import SummaryWriter

from lnrc.config.settings import Params
from lnrc.execution.events import EpochEnded, Event, Started
from lnrc.execution.logger import Logger
from lnrc.methods import METHODS
from lnrc.methods.base import Method
from lnrc.search.job import Job
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Epoch, RunRecord
from lnrc.utils.metrics import METRICS

_METRICS = ("train/loss", "train/accuracy", "dev/accuracy", "dev/best_accuracy", "stage")


class TensorBoardLogger(Logger):
    """Logs training and dev scores. Test scores stay out, since people tune by eye here."""

    def __init__(self, folder: SweepFolder, methods: Iterable[type[Method]]) -> None:
        self._root = folder.tensorboard
        self._writers: dict[str, SummaryWriter] = {}
        self._epochs: dict[str, int] = {}
        # Without a schema, the HParams table would have the columns of one method only.
        schema = hparams.hparams_config_pb(
            [hparams.HParam(name, domain) for name, domain in _columns(methods).items()],
            [hparams.Metric(tag) for tag in _METRICS],
        )
        _open(self._root, schema).close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for writer in self._writers.values():
            writer.close()

    def on_event(self, job: Job, event: Event) -> None:
        """Plot a job's epochs."""
        match event:
            case Started(epochs):
                self._begin(job, epochs)
            case EpochEnded(epoch):
                self._plot(job, epoch)

    def _begin(self, job: Job, earlier_epochs: list[Epoch]) -> None:
        """Open a run's event file, in place of any that was interrupted."""
        name, values = _run_name(job), _identity(job) | job.config.method.model_dump()
        self._writers[job.key] = _open(self._root / name, hparams.hparams_pb(values, name))
        self._epochs[job.key] = 0
        for epoch in earlier_epochs:
            self._plot(job, epoch)

    def _plot(self, job: Job, epoch: Epoch) -> None:
        self._epochs[job.key] = number = self._epochs[job.key] + 1
        scalars = {
            "train/loss": epoch.loss,
            "train/accuracy": epoch.train_accuracy,
            **{f"dev/{name}": epoch.dev_score(name) for name in METRICS},
            **{f"method/{name}": value for name, value in epoch.scalars.items()},
            "stage": epoch.stage,
        }
        for tag, value in scalars.items():
            if value is not None:
                self._writers[job.key].add_scalar(tag, value, number)
        self._writers[job.key].flush()

    def on_end(self, job: Job, record: RunRecord | None) -> None:
        """Add the score that the search is told, and close the file."""
        if writer := self._writers.pop(job.key, None):
            if record and record.dev_accuracy is not None:
                writer.add_scalar("dev/best_accuracy", record.dev_accuracy, len(record.epochs))
            writer.close()


def _open(folder: Path, summary: Any) -> SummaryWriter:
    """Start a folder's only event file with a summary."""
    for earlier in folder.glob("events.out.tfevents.*"):
        earlier.unlink()
    writer = SummaryWriter(str(folder))
    assert writer.file_writer is not None
    writer.file_writer.add_summary(summary)
    return writer


def _run_name(job: Job) -> str:
    method = job.config.method
    shown = {*method.space(job.config.training.epochs), *method.model_dump(exclude_defaults=True)}
    values = {k: v for k, v in method.model_dump().items() if k in shown} | {"seed": job.seed}
    words = [f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in values.items()]
    parts = job.dataset, f"noise={job.config.noise.tag}", job.label
    safe = (re.sub(r"[^\w=.+-]|^\.", "_", part)[:80] for part in parts)
    return "/".join([*safe, ",".join([*words, job.key[:6]])])


def _identity(job: Job) -> Params:
    return {
        "dataset": job.dataset,
        "noise_rate": job.config.noise.rate,
        "model": job.config.model.label,
        "method": job.label,
        "seed": job.seed,
    }


def _columns(methods: Iterable[type[Method]]) -> dict[str, hparams.Domain | None]:
    """List the parameters of every method. A column with no domain holds text."""
    number = hparams.RealInterval(float("-inf"), float("inf"))
    domains = {int: number, float: number, bool: hparams.Discrete([False, True])}
    columns = {"dataset": None, "noise_rate": number, "model": None, "method": None, "seed": number}
    for method in (*METHODS.values(), *methods):
        for name, field in zip(method.key_names(), method.model_fields.values(), strict=True):
            columns[name] = domains.get(field.annotation)  # type: ignore[arg-type]
    return columns
