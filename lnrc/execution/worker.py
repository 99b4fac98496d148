"""Training one job, wherever it runs, and reporting how it goes."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Literal, Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from lnrc.config.resources import Resources
from lnrc.data.corpus import Corpus
from lnrc.search.job import Job
from lnrc.store.folder import RunResult
from lnrc.store.records import Epoch, PausedRun
from lnrc.training.hardware import using_threads
from lnrc.training.loop import Trainer
from lnrc.training.run import Run
from lnrc.utils.errors import LnrcError, explain


class FolderError(OSError):
    """The sweep folder cannot be read or written, which stops the whole sweep."""


class Storage(Protocol):
    """How a worker reaches the sweep folder. `SweepFolder` says what each method does."""

    def loss_table(self, key: str) -> NDArray[np.float32]: ...  # noqa: D102
    def checkpoint(self, key: str) -> bytes | None: ...  # noqa: D102
    def save_checkpoint(self, key: str, state: bytes) -> None: ...  # noqa: D102
    def pause_run(self, key: str, run: PausedRun, checkpoint: bytes) -> None: ...  # noqa: D102
    def save_run(self, key: str, result: RunResult) -> None: ...  # noqa: D102


@dataclass(frozen=True)
class Started:
    """A job's first report, with the epochs of the checkpoint that it carries on from."""

    earlier_epochs: list[Epoch]
    warning: str | None


@dataclass(frozen=True)
class EpochEnded:
    """An epoch's statistics, and whether a checkpoint was saved after it."""

    epoch: Epoch
    saved: bool


@dataclass(frozen=True)
class Failed:
    """The last report of a job that did not finish."""

    kind: Literal["error", "lost", "memory", "gpu memory", "folder"]
    reason: str

    @classmethod
    def of(cls, error: BaseException) -> "Failed":
        """Classify an error that a job raised."""
        text = str(error)
        if isinstance(error, FolderError):
            return cls("folder", text)
        if isinstance(error, MemoryError) or "can't allocate memory" in text:
            return cls("memory", explain(error))
        # CUDA's libraries do not all raise torch's own error.
        if isinstance(error, torch.OutOfMemoryError) or re.search("out of memory|ALLOC_FAIL", text):
            return cls("gpu memory", explain(error))
        return cls("error", explain(error))


Event = Started | EpochEnded | Failed


def train_job(
    job: Job,
    corpus: Corpus,
    storage: Storage,
    device: torch.device,
    resources: Resources,
    show: Callable[[int], None] = lambda examples: None,
) -> Iterator[Event]:
    """Train a job from its checkpoint, if it has one, and store its result or its pause."""
    with _reaching_folder():
        table = storage.loss_table(job.warm_up) if job.warm_up else None
        checkpoint = storage.checkpoint(job.key)
    run = Run(corpus, job.config, job.seed, table)
    if run.key != job.key:
        raise LnrcError("A worker has another version of lnrc. Install the same on every node.")
    with using_threads(resources.threads):
        trainer, warning = Trainer(run, device), None
        if checkpoint is not None and not trainer.resume(checkpoint):
            warning = f"checkpoints/{job.key}.pt is damaged, so its training starts over."
        yield Started(list(trainer.history), warning)
        saved_at = time.monotonic()
        left = None if job.until is None else max(0, job.until - len(trainer.history))
        for epoch in islice(trainer.epochs(show), left):
            if due := time.monotonic() - saved_at >= resources.checkpoint_seconds:
                with _reaching_folder():
                    storage.save_checkpoint(job.key, trainer.checkpoint())
                saved_at = time.monotonic()
            yield EpochEnded(epoch, saved=due)
        result = trainer.result() if trainer.finished else None
    with _reaching_folder():
        if result:
            storage.save_run(job.key, result)
        else:
            paused = PausedRun(epochs=trainer.history, seconds=trainer.seconds)
            storage.pause_run(job.key, paused, trainer.checkpoint())


@contextmanager
def _reaching_folder() -> Iterator[None]:
    """Tell the folder's errors from those of a plug-in that uses files."""
    try:
        yield
    except OSError as error:
        raise FolderError(error.strerror or str(error)) from error
