"""The driver's view of Tune's trials: which are starting, which wait, and which have a job.

A trial gets its job only once it runs. So no job waits for a worker that is slow to come, and a
worker with nothing to do stays in a trial. Tune would end it, and with it all that it has compiled.
"""

import pickle
import time
from collections.abc import Callable

from lnrc.execution.dispatcher import Dispatcher
from lnrc.execution.memory import Place
from lnrc.execution.ray_tune.trial import Ended, Message, Ready, Shared
from lnrc.loggers.events import EpochEnded, Failed
from lnrc.search.job import Job
from lnrc.utils.errors import LnrcError

# Once workers have been spare for this long they are let go, so that a cluster can shrink.
_SPARE_SECONDS = 60
_FAILED_STARTS = 10


class WorkerPool:
    """Says when another trial is wanted, and matches waiting trials with the dispatcher's jobs."""

    def __init__(
        self, dispatcher: Dispatcher, shared: Shared, slots: int, is_outdated: Callable[[], bool]
    ) -> None:
        self._dispatcher, self._shared, self._slots = dispatcher, shared, slots
        self._is_outdated = is_outdated
        self.is_closing = False
        """Whether GPUs have joined a cluster whose trials ask for none. No new job is then handed
        out, so that this experiment ends and the next can ask for GPUs."""
        self._coming: set[str] = set()
        """The trials whose worker will soon ask for a job: new ones, and those between jobs."""
        self._waiting: dict[str, Place] = {}
        self._busy: dict[str, Job] = {}
        self._epoch_began: dict[str, float] = {}
        self._successors = self._failed_starts = 0
        self._short_at = time.monotonic()

    @property
    def finished(self) -> bool:
        """Whether no job is left for these trials."""
        return self._dispatcher.scheduler.finished or (self.is_closing and not self._busy)

    def admit(self, trial: str) -> bool:
        """Say whether Tune should start a new trial: for a job, or to keep a worker alive."""
        if not (self._successors or self._is_short()):
            return False
        self._successors = max(0, self._successors - 1)
        self._coming.add(trial)
        return True

    def receive(self, trial: str, message: Message) -> None:
        """Act on what a trial has sent."""
        if isinstance(message, Ready):
            self._coming.discard(trial)
            self._waiting[trial], self._failed_starts = message.place, 0
            self.is_closing = self.is_closing or self._is_outdated()
        elif isinstance(message, Ended):
            self._coming.add(trial)
            self._dispatcher.end(self._busy.pop(trial))
        else:
            self._dispatcher.report(self._busy[trial], message)
            if isinstance(message, EpochEnded):
                self._epoch_began[trial] = time.monotonic()

    def complete(self, trial: str) -> None:
        """Note that a trial has ended, and plan a new trial so that Tune keeps its worker alive.

        None is planned if workers are spare and a pending trial can take this one's.
        """
        if trial in self._coming:
            self._coming.remove(trial)
            self._successors += not (self._coming and self._has_spare())

    def lose(self, trial: str, failure: Failed) -> None:
        """Settle the job of a trial whose worker has died."""
        self._waiting.pop(trial, None)
        if job := self._busy.pop(trial, None):
            limit = self._shared.resources.epoch_timeout
            if limit and time.monotonic() - self._epoch_began[trial] >= limit:
                failure = Failed.overdue(limit)
            self._dispatcher.report(job, failure)
            self._dispatcher.end(job)
        elif trial in self._coming:
            self._coming.remove(trial)
            self._failed_starts += 1
            if self._failed_starts > self._slots + _FAILED_STARTS:
                raise LnrcError(f"Ray's workers fail as they start. {failure.reason}")

    def hand_out(self) -> None:
        """Send jobs to the trials that wait, the latest first, and let spare workers go."""
        for trial, place in [] if self.is_closing else reversed([*self._waiting.items()]):
            if job := self._dispatcher.next_job(place):
                self._busy[trial], self._epoch_began[trial] = job, time.monotonic()
                self._post(trial, pickle.dumps(job))
        ready = self._dispatcher.scheduler.ready
        if self._is_short():
            self._short_at = time.monotonic()
        if not ready and 0 < len(self._busy) < self._slots and not self._coming:
            self._dispatcher.note_idle_slots()
        if self.finished or (not ready and self._has_spare()):
            for trial in [*self._waiting]:
                self._post(trial, None)

    def _post(self, trial: str, message: bytes | None) -> None:
        del self._waiting[trial]
        self._shared.mailbox.post(trial, message)

    def _is_short(self) -> bool:
        return self._dispatcher.scheduler.ready > len(self._coming) + self._successors

    def _has_spare(self) -> bool:
        return time.monotonic() - self._short_at > _SPARE_SECONDS
