"""The driver's side of every executor: it hands out jobs, and acts on their reports and faults."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from lnrc.execution.memory import MemoryLimits, Place
from lnrc.loggers.events import EpochEnded, Event, Failed, Logger, Notice, Started
from lnrc.search.job import Job
from lnrc.search.scheduler import Scheduler
from lnrc.store.folder import SweepFolder
from lnrc.utils.errors import LnrcError

_HERE = Place()
_NO_RECORD = Failed("lost", "It left no record.")
_PARALLEL = (
    "Slots are idle while trials wait for earlier scores. search.parallel=N runs N of a cell's "
    "trials at once, and changes which are suggested."
)

_log = logging.getLogger(__name__)


class Executor(ABC):
    """Runs the jobs that a scheduler releases."""

    @abstractmethod
    def run(self, dispatcher: "Dispatcher") -> None:
        """Take jobs with `next_job`, and `report` on and `end` each, until none is left."""


@dataclass
class _Attempt:
    failure: Failed = _NO_RECORD
    saved_an_epoch: bool = False


class Dispatcher:
    """Stands between the scheduler, an executor and the loggers."""

    def __init__(self, scheduler: Scheduler, folder: SweepFolder, loggers: list[Logger]) -> None:
        self.scheduler, self.folder, self._loggers = scheduler, folder, loggers
        self.corpora = {cell.corpus.digest: cell.corpus for cell in scheduler.cells.values()}
        self._attempts: dict[str, _Attempt] = {}
        self._memory = MemoryLimits()
        self._said: set[Notice] = set()

    def next_job(self, place: Place = _HERE) -> Job | None:
        """Take a job, unless all cells wait for those that are running, or the place is full."""
        job = self.scheduler.start_next() if self._memory.has_room(place) else None
        if job:
            self._attempts[job.key] = _Attempt()
            self._memory.add(job.key, place)
            for logger in self._loggers:
                logger.on_assign(job)
        return job

    def report(self, job: Job, event: Event) -> None:
        """Take in a job's report."""
        match event:
            case Started(epochs) if epochs and not self.folder.paused(job.key):
                _log.info("%s: carrying on after epoch %d.", job.name, len(epochs))
            case EpochEnded(saved=True):
                self._attempts[job.key].saved_an_epoch = True
            case Failed():
                self._attempts[job.key].failure = event
            case Notice():
                self._say_once(event)
        for logger in self._loggers:
            logger.on_event(job, event)

    def tick(self, waiting_for: Callable[[], str] | None = None) -> None:
        """Let the loggers redraw."""
        for logger in self._loggers:
            logger.on_tick(waiting_for)

    def note_idle_slots(self) -> None:
        """Tell the user of `search.parallel`, if it would fill them."""
        advice = Notice(logging.INFO, _PARALLEL)
        if advice not in self._said and self.scheduler.has_sequential_trials:
            self._say_once(advice)

    def end(self, job: Job) -> None:
        """Settle a job that has ended. It succeeded only if its record or pause is stored."""
        attempt = self._attempts.pop(job.key)
        record, paused = self.folder.run(job.key), self.folder.paused(job.key)
        if job.for_weights and self.folder.has_lost_weights(job.key):
            record = None
        is_at_rung = job.until and paused and len(paused.epochs) >= job.until
        if record or is_at_rung or self.folder.has_prior(job.key):
            self.scheduler.finish(job)
        else:
            self._settle_failure(job, attempt)
        self._memory.remove(job.key)
        for logger in self._loggers:
            logger.on_end(job, record)

    def _settle_failure(self, job: Job, attempt: _Attempt) -> None:
        kind, reason = attempt.failure.kind, attempt.failure.reason
        if kind == "folder":
            raise OSError(reason)
        if kind == "machine":
            raise LnrcError(reason)
        if (log := self.folder.log(job.key)).exists():
            reason = f"{reason.rstrip('.')}. Its log is {log}"
        if kind == "lost":
            self.scheduler.lose(job, reason, attempt.saved_an_epoch)
        elif kind in ("error", "dead gpu"):
            self.scheduler.fail(job, reason)
        elif self._memory.halve(job.key, on_gpu=kind == "gpu memory"):
            where = "GPU" if kind == "gpu memory" else "node"
            _log.warning(
                "%s: out of memory, so it will run again with fewer trials at once on that %s.",
                job.name,
                where,
            )
            self.scheduler.put_back(job)
        else:
            advice = "It does not fit in memory even alone: lower batch_size or max_tokens."
            self.scheduler.fail(job, f"{advice} {reason}")

    def _say_once(self, notice: Notice) -> None:
        if notice not in self._said:
            self._said.add(notice)
            _log.log(notice.level, "%s", notice.text)
