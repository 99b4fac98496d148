"""The driver's side of the trials: what their reports mean, and what follows from a fault."""

import logging

from lnrc.search.board import Board
from lnrc.search.job import Job
from lnrc.search.progress import Progress
from lnrc.search.resources import Share
from lnrc.search.schedule import Schedule
from lnrc.search.worker import Failed, Started, Trained
from lnrc.store.folder import SweepFolder

_log = logging.getLogger(__name__)


class Dispatcher:
    """Feeds one Tune experiment, whose trials all have the same share of the hardware.

    When memory runs out it hands out no more jobs, and `next_share` is for the next experiment.
    """

    def __init__(
        self, schedule: Schedule, folder: SweepFolder, progress: Progress, share: Share
    ) -> None:
        self.next_share = share
        self.progress = progress
        self._schedule, self._folder, self._share = schedule, folder, share
        self._board = Board(
            folder.tensorboard, (c.search.kind for c in schedule.plan.cells.values())
        )
        self._failures: dict[str, Failed] = {}
        self._got_further: set[str] = set()
        self._warned: set[str] = set()
        self._most_at_once = 0

    @property
    def finished(self) -> bool:
        """Whether this experiment will get no more jobs."""
        return self._schedule.finished or self.next_share != self._share

    def next_job(self) -> Job | None:
        """Give a job, unless all cells wait for those that are running."""
        return self._schedule.start_next()

    def hear(self, job: Job, event: Started | Trained | Failed) -> None:
        """Take in a trial's report."""
        if isinstance(event, Started):
            self._start(job, event)
        elif isinstance(event, Trained):
            self._board.add_epoch(job, event.epoch)
            self.progress.advance(job, event.epoch.examples)
            if event.saved:
                self._got_further.add(job.key)
        else:
            self._failures[job.key] = event
            # A trial can run out of memory before it has reported its start.
            self._most_at_once = max(self._most_at_once, len(self._schedule.running))

    def end(self, job: Job) -> None:
        """Settle a trial that has ended. The folder has the last word on whether it finished."""
        self.progress.end(job)
        failure = self._failures.pop(job.key, Failed("lost", "It left no record."))
        got_further = job.key in self._got_further
        self._got_further.discard(job.key)
        if record := self._folder.training(job.key):
            self._board.finish(job, record)
            self._schedule.finish(job)
        elif failure.kind == "folder":
            raise OSError(failure.reason)
        elif failure.kind == "lost":
            self._schedule.lose(job, failure.reason, got_further)
        elif failure.kind == "error":
            self._schedule.fail(job, failure.reason)
        else:
            self._out_of_memory(job, failure)

    def _start(self, job: Job, event: Started) -> None:
        self._most_at_once = max(self._most_at_once, len(self._schedule.running))
        if event.warning and event.warning not in self._warned:
            self._warned.add(event.warning)
            _log.warning("%s", event.warning)
        if event.loss_table_object:
            _log.debug("%s reads the loss table in object %s", job.name, event.loss_table_object)
        if event.earlier_epochs:
            _log.info("%s: carrying on after epoch %d.", job.name, len(event.earlier_epochs))
        self._board.start(job)
        for epoch in event.earlier_epochs:
            self._board.add_epoch(job, epoch)
        self.progress.start(job, sum(epoch.examples for epoch in event.earlier_epochs))

    def _out_of_memory(self, job: Job, failure: Failed) -> None:
        smaller = self._share.smaller(self._most_at_once, on_gpu=failure.kind == "gpu memory")
        if smaller is None:
            advice = "It does not fit in memory even alone: lower batch_size or max_tokens."
            self._schedule.fail(job, f"{advice} {failure.reason}")
            return
        _log.warning("%s: out of memory, so it will run again with fewer trials at once.", job.name)
        self.next_share = smaller
        self._schedule.put_back(job)
