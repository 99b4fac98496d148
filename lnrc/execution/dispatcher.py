"""The driver's side of every executor: it hands out jobs, and stores and acts on what comes back.

An executor takes jobs with `next_job`, and calls `report` and `end` for each until none is left.
Workers never touch the sweep folder, so they need no shared filesystem.
"""

import logging
import time
from collections.abc import Callable, Sequence

from lnrc.execution.memory import Host, MemoryLimits
from lnrc.loggers.base import Logger
from lnrc.search.events import EpochEnded, Event, Failed, Notice, Outcome, Printed, Started
from lnrc.search.job import Job
from lnrc.search.scheduler import Scheduler
from lnrc.store.folder import RunResult, SweepFolder
from lnrc.store.records import PausedRun
from lnrc.utils.errors import LnrcError
from lnrc.utils.formatting import format_params

_HERE = Host()
_PARALLEL = (
    "Slots are idle while trials wait for earlier scores. search.parallel=N runs N of a cell's "
    "trials at once, and changes which are suggested."
)

_log = logging.getLogger(__name__)


class Dispatcher:
    """Stands between the scheduler, an executor, the folder and the loggers."""

    def __init__(
        self, scheduler: Scheduler, folder: SweepFolder, loggers: Sequence[Logger]
    ) -> None:
        self.scheduler, self.folder, self._loggers = scheduler, folder, loggers
        self.corpora = {s.cell.corpus.digest: s.cell.corpus for s in scheduler.searches.values()}
        self._memory = MemoryLimits()
        self._said: set[Notice] = set()
        self._show_cells()

    def next_job(self, host: Host = _HERE) -> Job | None:
        """Take a job, unless all cells wait for those that are running, or the host is full."""
        job = self.scheduler.start_next() if self._memory.has_room(host) else None
        self._show_cells()
        if job:
            self._memory.add(job.key, host)
            now, settings = time.strftime("%Y-%m-%d %H:%M:%S"), format_params(job.config.values())
            self.report(job, Printed(f"{now} {job.name}: {settings}\n"))
        return job

    def report(self, job: Job, event: Event) -> None:
        """Take in what a running job says."""
        match event:
            case Started(epochs) if len(epochs) > len(self.folder.progress(job.key).epochs):
                _log.info("%s: carrying on after epoch %d.", job.name, len(epochs))
            case EpochEnded(checkpoint=bytes(checkpoint)):
                self.folder.save_checkpoint(job.key, checkpoint)
            case Notice():
                self._say_once(event)
        attempt = self.scheduler.running[job.key]
        attempt.update(event)
        for logger in self._loggers:
            logger.on_event(attempt, event)

    def tick(self, waiting_for: Callable[[], str] | None = None) -> None:
        """Let the loggers redraw."""
        for logger in self._loggers:
            logger.on_tick(waiting_for)

    def note_idle_slots(self) -> None:
        """Tell the user of `search.parallel`, if it would fill them."""
        advice = Notice(logging.INFO, _PARALLEL)
        if advice not in self._said and self.scheduler.has_sequential_trials:
            self._say_once(advice)

    def end(self, job: Job, outcome: Outcome) -> None:
        """Store what a job has come to, and move on the cells that waited for it."""
        match outcome:
            case RunResult():
                self.folder.save_run(job.key, outcome)
            case PausedRun():
                self.folder.pause_run(job.key, outcome)
        for logger in self._loggers:
            logger.on_end(self.scheduler.running[job.key], outcome)
        if isinstance(outcome, Failed):
            self._settle_failure(job, outcome)
        else:
            self.scheduler.finish(job)
        self._memory.remove(job.key)
        self._show_cells()

    def _settle_failure(self, job: Job, failure: Failed) -> None:
        kind, reason = failure.kind, failure.reason
        if kind == "machine":
            raise LnrcError(reason)
        if (log := self.folder.log(job.key)).exists():
            reason = f"{reason.rstrip('.')}. Its log is {log}"
        if kind == "lost":
            self.scheduler.lose(job, reason)
        elif kind in ("error", "dead gpu"):
            self.scheduler.finish(job, reason)
        elif self._memory.halve(job.key, on_gpu=kind == "gpu memory"):
            remedy = f"fewer trials at once on that {'GPU' if kind == 'gpu memory' else 'node'}"
            _log.warning("%s: out of memory, so it will run again with %s.", job.name, remedy)
            self.scheduler.put_back(job)
        else:
            advice = "It does not fit in memory even alone: lower batch_size or max_tokens."
            self.scheduler.finish(job, f"{advice} {reason}")

    def _show_cells(self) -> None:
        if searches := [*self.scheduler.changed.values()]:
            self.scheduler.changed.clear()
            for logger in self._loggers:
                logger.on_cells(searches)

    def _say_once(self, notice: Notice) -> None:
        if notice not in self._said:
            self._said.add(notice)
            _log.log(notice.level, "%s", notice.text)
