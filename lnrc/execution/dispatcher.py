"""The driver's side of every executor: it hands out jobs, and acts on their reports and faults."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable

from lnrc.execution.logger import Logger
from lnrc.execution.resources import TrialResources
from lnrc.execution.worker import EpochEnded, Event, Failed
from lnrc.search.job import Job
from lnrc.search.scheduler import Scheduler
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Epoch

_log = logging.getLogger(__name__)


class Executor(ABC):
    """Runs the jobs that a scheduler releases."""

    @abstractmethod
    def run(self, dispatcher: "Dispatcher") -> None:
        """Take jobs with `next_job`, and `report` on and `end` each, until none is left."""


class Dispatcher:
    """Stands between the scheduler, an executor and the loggers."""

    def __init__(self, scheduler: Scheduler, folder: SweepFolder, loggers: list[Logger]) -> None:
        self.scheduler, self.folder, self._loggers = scheduler, folder, loggers
        self.corpora = {cell.corpus.digest: cell.corpus for cell in scheduler.cells.values()}
        self._epochs: dict[str, list[Epoch]] = {}
        self._failures: dict[str, Failed] = {}
        self._got_further: set[str] = set()
        self._warned: set[str] = set()
        self._may_advise = True
        self.use(TrialResources(cpus=1, trials_per_gpu=None, slots=1))

    def use(self, resources: TrialResources) -> None:
        """Note what the executor gives each job from now on."""
        self._resources = self.wanted_resources = resources
        self._most_at_once = 0

    @property
    def finished(self) -> bool:
        """Whether no job is left, or memory ran out and jobs need `wanted_resources` instead."""
        return self.scheduler.finished or self.wanted_resources != self._resources

    def next_job(self) -> Job | None:
        """Take a job, unless all cells wait for those that are running."""
        job = self.scheduler.start_next()
        if job is None and self._may_advise and self.scheduler.waits_in_turn:
            self._may_advise = False
            _log.info(
                "Slots are idle while trials wait for earlier scores. search.parallel=N runs N "
                "of a cell's trials at once, and changes which are suggested."
            )
        return job

    def report(self, job: Job, event: Event) -> None:
        """Take in a job's report."""
        if isinstance(event, EpochEnded):
            (epochs := self._epochs[job.key]).append(event.epoch)
            for logger in self._loggers:
                logger.on_epoch(job, len(epochs), event.epoch)
            self.progress(job, sum(epoch.examples for epoch in epochs))
            if event.saved:
                self._got_further.add(job.key)
            return
        self._most_at_once = max(self._most_at_once, len(self.scheduler.running))
        if isinstance(event, Failed):
            self._failures[job.key] = event
            return
        self.warn_once(event.warning)
        if event.earlier_epochs and not self.folder.paused(job.key):
            _log.info("%s: carrying on after epoch %d.", job.name, len(event.earlier_epochs))
        self._epochs[job.key] = list(event.earlier_epochs)
        for logger in self._loggers:
            logger.on_start(job, event.earlier_epochs)

    def progress(self, job: Job, examples: int) -> None:
        """Pass on how many examples a job has trained on."""
        for logger in self._loggers:
            logger.on_progress(job, examples)

    def tick(self, waiting_for: Callable[[], str] | None = None) -> None:
        """Let the loggers redraw."""
        for logger in self._loggers:
            logger.on_tick(waiting_for)

    def warn_once(self, warning: str | None) -> None:
        """Log a warning that many jobs may give."""
        if warning and warning not in self._warned:
            self._warned.add(warning)
            _log.warning("%s", warning)

    def end(self, job: Job) -> None:
        """Settle a job that has ended. It succeeded only if its record or pause is stored."""
        failure = self._failures.pop(job.key, Failed("lost", "It left no record."))
        record, got_further = self.folder.run(job.key), job.key in self._got_further
        self._got_further.discard(job.key)
        self._epochs.pop(job.key, None)
        paused = self.folder.paused(job.key)
        if record or (job.until and paused and len(paused.epochs) >= job.until):
            self.scheduler.finish(job)
        elif failure.kind == "folder":
            raise OSError(failure.reason)
        elif failure.kind == "lost":
            self.scheduler.lose(job, failure.reason, got_further)
        elif failure.kind == "error":
            self.scheduler.fail(job, failure.reason)
        else:
            self._out_of_memory(job, failure)
        for logger in self._loggers:
            logger.on_end(job, record)

    def _out_of_memory(self, job: Job, failure: Failed) -> None:
        smaller = self._resources.smaller(self._most_at_once, on_gpu=failure.kind == "gpu memory")
        if smaller is None:
            advice = "It does not fit in memory even alone: lower batch_size or max_tokens."
            self.scheduler.fail(job, f"{advice} {failure.reason}")
            return
        _log.warning("%s: out of memory, so it will run again with fewer trials at once.", job.name)
        self.wanted_resources = smaller
        self.scheduler.put_back(job)
