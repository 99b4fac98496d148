"""The local executor: one job at a time in this process, where a debugger can stop it. No Ray."""

from bdb import BdbQuit
from collections.abc import Iterator

from lnrc.config.resources import Resources
from lnrc.execution.dispatcher import Dispatcher, Executor
from lnrc.execution.worker import Event, Failed, train_job
from lnrc.search.job import Job
from lnrc.training.hardware import choose_device


class LocalExecutor(Executor):
    """Trains each job in turn, and reads and writes the sweep folder directly."""

    def __init__(self, resources: Resources) -> None:
        self._resources, self._device = resources, choose_device(resources.device)

    def run(self, dispatcher: Dispatcher) -> None:
        """Train until no job is left."""
        while job := dispatcher.next_job():
            for event in self._events(job, dispatcher):
                dispatcher.report(job, event)
            dispatcher.end(job)

    def _events(self, job: Job, dispatcher: Dispatcher) -> Iterator[Event]:
        def show(examples: int) -> None:
            dispatcher.progress(job, examples)
            dispatcher.tick()

        corpus, folder = dispatcher.corpora[job.corpus], dispatcher.folder
        try:
            yield from train_job(job, corpus, folder, self._device, self._resources, show)
        except BdbQuit:
            raise KeyboardInterrupt from None
        except Exception as error:
            yield Failed.of(error)
