"""TensorBoard's view of a sweep: one run to a training, written by the driver as epochs end."""

import re
import shutil
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams import summary_v2 as hparams
from tensorboard.summary.writer.record_writer import RecordWriter

from lnrc.methods import METHODS, Method
from lnrc.search.job import Job
from lnrc.settings import Params, Value
from lnrc.store.records import Epoch, TrainingRecord

_EVENTS = "events.out.tfevents.lnrc"
_METRICS = ("train/loss", "train/accuracy", "dev/accuracy", "dev/best_accuracy", "stage")


class Board:
    """Test scores are left out on purpose: this is where people choose parameters by eye."""

    def __init__(self, root: Path, methods: Iterable[type[Method]]) -> None:
        self._root = root
        self._epochs = Counter[str]()
        # Without a schema, the HParams table would have the columns of one method only.
        schema = hparams.hparams_config_pb(
            [hparams.HParam(name, domain) for name, domain in _columns(methods).items()],
            [hparams.Metric(tag) for tag in _METRICS],
        )
        _begin(root, schema)

    def start(self, job: Job) -> None:
        """Open a training's run, in place of any that was interrupted."""
        folder = self._folder(job)
        shutil.rmtree(folder, ignore_errors=True)
        self._epochs[job.key] = 0
        values = _conditions(job) | job.method.model_dump()
        _begin(
            folder, hparams.hparams_pb(values, trial_id=folder.relative_to(self._root).as_posix())
        )

    def add_epoch(self, job: Job, epoch: Epoch) -> None:
        """Plot an epoch."""
        self._epochs[job.key] += 1
        scalars = {
            "train/loss": epoch.loss,
            "train/accuracy": epoch.train_accuracy,
            "dev/accuracy": epoch.dev_accuracy,
            "stage": epoch.stage,
        }
        self._plot(job, scalars)

    def finish(self, job: Job, record: TrainingRecord) -> None:
        """Add the score that the search is told."""
        self._plot(job, {"dev/best_accuracy": record.dev_accuracy})

    def _plot(self, job: Job, scalars: dict[str, float | None]) -> None:
        values = [Summary.Value(tag=k, simple_value=v) for k, v in scalars.items() if v is not None]
        _append(self._folder(job), Event(step=self._epochs[job.key], summary=Summary(value=values)))

    def _folder(self, job: Job) -> Path:
        searched = job.method.space(job.conditions.protocol.epochs)
        changed = job.method.model_dump(exclude_defaults=True)
        shown = {k: v for k, v in job.method.model_dump().items() if k in searched or k in changed}
        words = [f"{k}={_short(v)}" for k, v in (shown | {"seed": job.seed}).items()]
        parts = job.dataset, f"noise={job.conditions.noise.tag}", job.label
        safe = (re.sub(r"[^\w=.+-]|^\.", "_", part)[:80] for part in parts)
        return self._root.joinpath(*safe, ",".join([*words, job.key[:6]]))


def _short(value: Value) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _conditions(job: Job) -> Params:
    return {
        "dataset": job.dataset,
        "noise_rate": job.conditions.noise.rate,
        "model": job.conditions.model.label,
        "method": job.label,
        "seed": job.seed,
    }


def _columns(methods: Iterable[type[Method]]) -> dict[str, hparams.Domain | None]:
    """List the parameters of every method. A column with no domain holds text."""
    number = hparams.RealInterval(float("-inf"), float("inf"))
    domains: dict[object, hparams.Domain] = {
        int: number,
        float: number,
        bool: hparams.Discrete([False, True]),
    }
    columns = {"dataset": None, "noise_rate": number, "model": None, "method": None, "seed": number}
    for method in (*METHODS.values(), *methods):
        for name, field in zip(method.key_names(), method.model_fields.values(), strict=True):
            columns[name] = domains.get(field.annotation)
    return columns


def _begin(folder: Path, summary: Summary) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _EVENTS).unlink(missing_ok=True)
    _append(folder, Event(file_version="brain.Event:2"))
    _append(folder, Event(summary=summary))


def _append(folder: Path, event: Event) -> None:
    event.wall_time = time.time()
    with (folder / _EVENTS).open("ab") as file:
        RecordWriter(file).write(event.SerializeToString())
