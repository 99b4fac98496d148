"""The local executor: one job at a time in this process, where a debugger can stop it. No Ray."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from lnrc.config.resources import Resources
from lnrc.execution.dispatcher import Dispatcher
from lnrc.execution.worker import Inputs, OverdueError, train_job
from lnrc.search.events import EpochEnded, Event, Failed, Outcome
from lnrc.search.job import Job
from lnrc.training.hardware import choose_device
from lnrc.utils.errors import InputError, LnrcError


def run_locally(dispatcher: Dispatcher, resources: Resources) -> None:
    """Train each job in turn, until none is left."""
    device = choose_device(resources.device)
    while job := dispatcher.next_job():
        dispatcher.end(job, outcome := _train(job, dispatcher, device, resources))
        has_killed_gpu = isinstance(outcome, Failed) and outcome.kind == "dead gpu"
        if has_killed_gpu and not dispatcher.scheduler.finished:
            raise LnrcError(
                f"After the error of {job.name}, this process cannot use the GPU. With "
                "resources.executor=ray, a new worker would train the other cells."
            )


def _train(job: Job, dispatcher: Dispatcher, device: torch.device, resources: Resources) -> Outcome:
    folder, faults = dispatcher.folder, list[OSError]()

    def report(event: Event) -> None:
        if isinstance(event, EpochEnded):
            restart_alarm()
        try:
            dispatcher.report(job, event)
            dispatcher.tick()
        except OSError as error:
            faults.append(error)
            raise

    margins = folder.loss_table(job.warm_up) if job.warm_up else None
    inputs = Inputs(dispatcher.corpora[job.corpus], margins, folder.checkpoint(job.key))
    with _alarm(resources.epoch_timeout) as restart_alarm:
        outcome = train_job(job, inputs, device, resources, report)
    # A full disk is no fault of the job's, and stops the sweep.
    if faults:
        raise faults[0]
    return outcome


@contextmanager
def _alarm(seconds: float | None) -> Iterator[Callable[[], object]]:
    """Raise an error in the block after some seconds. Yields a function that starts them anew."""
    if seconds is None:
        yield lambda: None
        return
    if not hasattr(signal, "SIGALRM") or threading.current_thread() is not threading.main_thread():
        raise InputError("resources.epoch_timeout needs resources.executor=ray here.")

    def ring(*_: object) -> None:
        raise OverdueError

    before = signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield lambda: signal.setitimer(signal.ITIMER_REAL, seconds)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
