"""Training one job, wherever it runs, and reporting how it goes."""

import logging
import sys
import time
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TextIO

import numpy as np
import torch
from numpy.typing import NDArray

from lnrc.config.resources import Resources
from lnrc.corpus.corpus import Corpus
from lnrc.search.events import EpochEnded, Event, Failed, Notice, Outcome, Printed, Started, Stepped
from lnrc.search.job import Job
from lnrc.store.records import PausedRun
from lnrc.training.engine import Engine
from lnrc.training.engine_choice import release_gpu_memory, with_engine
from lnrc.training.hardware import has_killed_gpu, is_out_of_gpu_memory, using_threads
from lnrc.training.loop import Trainer
from lnrc.training.run import Run
from lnrc.utils.errors import LnrcError, explain

Report = Callable[[Event], None]


@dataclass
class Inputs:
    """What a job reads: its corpus, any warm-up's margins, and any checkpoint to go on from."""

    corpus: Corpus
    margins: NDArray[np.float32] | None
    checkpoint: bytes | None


class OverdueError(Exception):
    """Ends a job whose epoch has outlasted `resources.epoch_timeout`."""


def train_job(
    job: Job, inputs: Inputs, device: torch.device, resources: Resources, report: Report
) -> Outcome:
    """Train a job to its end or to its rung. An error is returned, and not raised."""
    try:
        with _copying_output(report) as report_in_order, using_threads(resources.threads):

            def say(level: int, text: str) -> None:
                report_in_order(Notice(level, text))

            train = partial(_train, job, inputs, resources, report_in_order)
            outcome = with_engine(train, resources.engine, job.config, device, say)
    except BdbQuit:
        raise KeyboardInterrupt from None
    except (Exception, SystemExit) as error:
        report(Printed(traceback.format_exc()))
        if has_killed_gpu(error):
            return Failed("dead gpu", explain(error))
        outcome = _classify(error, resources)
    release_gpu_memory(device, even_data=isinstance(outcome, Failed))
    return outcome


def _train(
    job: Job, inputs: Inputs, resources: Resources, report: Report, engine: Engine
) -> Outcome:
    run = Run(inputs.corpus, job.config, job.seed, inputs.margins)
    if run.key != job.key:
        raise LnrcError("A worker has another version of lnrc. Install the same on every node.")
    trainer = Trainer(run, engine)
    if inputs.checkpoint is not None and not trainer.resume(inputs.checkpoint):
        damage = f"checkpoints/{job.key}.pt is damaged, so its training starts over."
        report(Notice(logging.WARNING, damage))
    report(Started(list(trainer.history)))

    def checkpoint() -> bytes:
        state = trainer.checkpoint()
        # If the static engine fails later, the eager one takes over from here.
        inputs.checkpoint = state if engine.name == "static" else None
        return state

    saved_at = time.monotonic()
    left = None if job.until is None else max(0, job.until - len(trainer.history))
    for epoch in islice(trainer.epochs(lambda examples: report(Stepped(examples))), left):
        is_due = time.monotonic() - saved_at >= resources.checkpoint_seconds
        is_at_rung = len(trainer.history) == job.until
        report(EpochEnded(epoch, checkpoint() if is_due or is_at_rung else None))
        saved_at = time.monotonic() if is_due else saved_at

    if trainer.finished:
        return trainer.result()
    return PausedRun(epochs=trainer.history, seconds=trainer.seconds)


def _classify(error: BaseException, resources: Resources) -> Failed:
    if isinstance(error, OverdueError):
        return Failed.overdue(resources.epoch_timeout or 0)
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return Failed("memory", explain(error))
    return Failed("gpu memory" if is_out_of_gpu_memory(error) else "error", explain(error))


class _Tee:
    def __init__(self, stream: TextIO, copy: list[str]) -> None:
        self._stream, self._copy = stream, copy

    def write(self, text: str) -> int:
        self._copy.append(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _copying_output(report: Report) -> Iterator[Report]:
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
