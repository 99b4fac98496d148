"""Training one job, wherever it runs, and reporting how it goes."""

import logging
import sys
import time
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from itertools import islice
from typing import Any, Protocol, TextIO

import numpy as np
import torch
from numpy.typing import NDArray

from lnrc.config.resources import Resources
from lnrc.corpus.corpus import Corpus
from lnrc.label_model.dev_prior import DevPrior, fit_dev_prior
from lnrc.loggers.events import (
    EpochEnded,
    Event,
    Failed,
    JobError,
    Notice,
    Printed,
    Started,
    Stepped,
)
from lnrc.search.job import Job
from lnrc.store.folder import RunResult
from lnrc.store.records import PausedRun
from lnrc.training.engine import Engine
from lnrc.training.engine_choice import release_gpu_memory, with_engine
from lnrc.training.hardware import using_threads
from lnrc.training.loop import Trainer
from lnrc.training.run import Run
from lnrc.utils.arrays import Arrays
from lnrc.utils.errors import LnrcError

Report = Callable[[Event], None]


class Storage(Protocol):
    """How a worker reaches the sweep folder. `SweepFolder` says what each method does."""

    def loss_table(self, key: str) -> NDArray[np.float32]: ...  # noqa: D102
    def prior(self, key: str) -> Arrays: ...  # noqa: D102
    def save_prior(self, key: str, arrays: Arrays) -> None: ...  # noqa: D102
    def checkpoint(self, key: str) -> bytes | None: ...  # noqa: D102
    def save_checkpoint(self, key: str, state: bytes) -> None: ...  # noqa: D102
    def pause_run(self, key: str, run: PausedRun, checkpoint: bytes) -> None: ...  # noqa: D102
    def save_run(self, key: str, result: RunResult) -> None: ...  # noqa: D102


def train_job(
    job: Job,
    corpus: Corpus,
    storage: Storage,
    device: torch.device,
    resources: Resources,
    report: Report,
) -> bool:
    """Train a job from its checkpoint, if it has one, and store its result or its pause.

    An error is reported and not raised. Returns whether this process can take another job.
    """
    failure = None
    try:
        with _copying_output(report) as report_in_order, using_threads(resources.threads):

            def say(level: int, text: str) -> None:
                report_in_order(Notice(level, text))

            train = partial(_train, job, corpus, storage, resources, report_in_order)
            if job.fits_prior:
                prior = fit_dev_prior(corpus.with_noise(job.config.noise, job.seed))
                with _reaching_folder():
                    storage.save_prior(job.key, prior.to_arrays())
            else:
                with_engine(train, resources.engine, job.config, device, say)
    except BdbQuit:
        raise KeyboardInterrupt from None
    except (Exception, SystemExit) as error:
        report(Printed(traceback.format_exc()))
        report(failure := Failed.of(error))
    if failure and failure.kind == "dead gpu":
        return False
    release_gpu_memory(device, even_data=failure is not None)
    return True


def _train(
    job: Job,
    corpus: Corpus,
    storage: Storage,
    resources: Resources,
    report: Report,
    engine: Engine,
) -> None:
    with _reaching_folder():
        table = storage.loss_table(job.warm_up) if job.warm_up else None
        checkpoint = storage.checkpoint(job.key)
        prior = DevPrior.from_arrays(storage.prior(job.prior)) if job.prior else None
    run = Run(corpus, job.config, job.seed, table, prior)
    if run.key != job.key:
        raise LnrcError("A worker has another version of lnrc. Install the same on every node.")
    trainer = Trainer(run, engine)
    if checkpoint is not None and not trainer.resume(checkpoint):
        damage = f"checkpoints/{job.key}.pt is damaged, so its training starts over."
        report(Notice(logging.WARNING, damage))
    report(Started(list(trainer.history)))

    saved_at = time.monotonic()
    left = None if job.until is None else max(0, job.until - len(trainer.history))
    for epoch in islice(trainer.epochs(lambda examples: report(Stepped(examples))), left):
        if due := time.monotonic() - saved_at >= resources.checkpoint_seconds:
            with _reaching_folder():
                storage.save_checkpoint(job.key, trainer.checkpoint())
            saved_at = time.monotonic()
        report(EpochEnded(epoch, saved=due))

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
        raise JobError(Failed("folder", error.strerror or str(error))) from error


class _Tee:
    def __init__(self, stream: TextIO, copy: list[str]) -> None:
        self._stream, self._copy = stream, copy

    def write(self, text: str) -> int:
        self._copy.append(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _copying_output(report: Callable[[Event], None]) -> Iterator[Callable[[Event], None]]:
    """Yield a `report` that first reports whatever has been printed since the last event."""
    printed: list[str] = []
    output, errors = sys.stdout, sys.stderr

    def report_printed() -> None:
        if printed:
            report(Printed("".join(printed)))
            printed.clear()

    def report_in_order(event: Event) -> None:
        with redirect_stdout(output), redirect_stderr(errors):
            report_printed()
            report(event)

    try:
        with redirect_stdout(_Tee(output, printed)), redirect_stderr(_Tee(errors, printed)):
            yield report_in_order
    finally:
        report_printed()
