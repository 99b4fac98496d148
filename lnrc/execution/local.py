"""The local executor: one job at a time in this process, where a debugger can stop it. No Ray."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lnrc.config.resources import Resources
from lnrc.execution.dispatcher import Dispatcher, Executor
from lnrc.execution.worker import train_job
from lnrc.loggers.events import EpochEnded, Event, Failed, JobError
from lnrc.search.job import Job
from lnrc.training.hardware import choose_device
from lnrc.utils.errors import InputError, LnrcError


class LocalExecutor(Executor):
    """Trains each job in turn, and reads and writes the sweep folder directly."""

    def __init__(self, resources: Resources) -> None:
        self._resources, self._device = resources, choose_device(resources.device)

    def run(self, dispatcher: Dispatcher) -> None:
        """Train until no job is left."""
        while job := dispatcher.next_job():
            can_go_on = self._train(job, dispatcher)
            dispatcher.end(job)
            if not can_go_on and not dispatcher.scheduler.finished:
                raise LnrcError(
                    f"After the error of {job.name}, this process cannot use the GPU. With "
                    "resources.executor=ray, a new worker would train the other cells."
                )

    def _train(self, job: Job, dispatcher: Dispatcher) -> bool:
        def report(event: Event) -> None:
            dispatcher.report(job, event)
            dispatcher.tick()
            if isinstance(event, EpochEnded):
                restart_alarm()

        corpus = dispatcher.corpora[job.corpus]
        with _alarm(self._resources.epoch_timeout) as restart_alarm:
            return train_job(job, corpus, dispatcher.folder, self._device, self._resources, report)


@contextmanager
def _alarm(seconds: float | None) -> Iterator[Callable[[], object]]:
    """Raise an error in the block after some seconds. Yields a function that starts them anew."""
    if seconds is None:
        yield lambda: None
        return
    if not hasattr(signal, "SIGALRM") or threading.current_thread() is not threading.main_thread():
        raise InputError("resources.epoch_timeout needs resources.executor=ray here.")

    def ring(*_: object) -> None:
        raise JobError(Failed.overdue(seconds))

    before = signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield lambda: signal.setitimer(signal.ITIMER_REAL, seconds)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
