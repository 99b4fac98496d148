"""The driver's view of Tune's trials: which are starting, which wait, and which have a job.

A trial gets its job only once it runs. So no job waits for a worker that is slow to come, and a
worker with nothing to do stays in a trial. Tune would end it, and with it all that it has compiled.

Ray fills one GPU with workers before it uses the next. To give every card a job before any has two,
the pool starts more workers than it has jobs, and leaves those on busy cards waiting.
"""

import math
import pickle
import time
from collections import Counter
from collections.abc import Callable

from lnrc.execution.dispatcher import Dispatcher
from lnrc.execution.memory import Place
from lnrc.execution.ray_tune.trial import Ended, Message, Ready, Shared
from lnrc.execution.resources import TrialResources
from lnrc.loggers.events import EpochEnded, Failed
from lnrc.search.job import Job
from lnrc.utils.errors import LnrcError

# Once workers have been spare for this long they are let go, so that a cluster can shrink.
_SPARE_SECONDS = 60
_FAILED_STARTS = 10
# A card that no worker has reached by then may belong to someone else.
_WAIT_FOR_CARD_SECONDS = 60


class WorkerPool:
    """Says when another trial is wanted, and matches waiting trials with the dispatcher's jobs."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        shared: Shared,
        share: TrialResources,
        count_gpus: Callable[[], int],
    ) -> None:
        self._dispatcher, self._shared, self._slots = dispatcher, shared, share.slots
        self._per_gpu, self._count_gpus, self._gpus = share.trials_per_gpu, count_gpus, 0
        self._most_cards = math.ceil(share.slots / self._per_gpu) if self._per_gpu else 0
        self.is_closing = False
        """Whether no new job is handed out, so that this experiment ends and another can follow.
        That is so once GPUs have joined a cluster whose trials ask for none."""
        self._coming: set[str] = set()
        """The trials whose worker will soon ask for a job: new ones, and those between jobs."""
        self._waiting: dict[str, Place] = {}
        self._busy: dict[str, Job] = {}
        self._places: dict[str, Place] = {}
        """Where each trial that has ever waited is."""
        self._epoch_began: dict[str, float] = {}
        self._successors = self._failed_starts = 0
        self._short_at = self._spread_at = time.monotonic()

    @property
    def finished(self) -> bool:
        """Whether no job is left for these trials."""
        return self._dispatcher.scheduler.finished or (self.is_closing and not self._busy)

    def admit(self, trial: str) -> bool:
        """Say whether Tune should start a new trial: for a job, or to keep a worker alive."""
        if not (self._successors or self._is_short() or self._needs_more_to_spread()):
            return False
        self._successors = max(0, self._successors - 1)
        self._coming.add(trial)
        return True

    def receive(self, trial: str, message: Message) -> None:
        """Act on what a trial has sent."""
        if isinstance(message, Ready):
            self._coming.discard(trial)
            self._waiting[trial] = self._places[trial] = message.place
            self._failed_starts = 0
            if self._shared.resources.device != "cpu":
                self._gpus = self._count_gpus()
                self.is_closing = self.is_closing or bool(self._gpus and not self._per_gpu)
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

    def lose_all(self, failure: Failed) -> None:
        """Settle every job of an experiment that has crashed, so that another can follow it."""
        if not self._places:
            raise LnrcError(f"Ray's workers fail as they start. {failure.reason}")
        for trial in [*self._busy]:
            self.lose(trial, failure)
        self.is_closing = True

    def hand_out(self) -> None:
        """Send jobs to waiting trials, those on the emptiest cards first. Let spare workers go."""
        latest_first = [] if self.is_closing else [*reversed(self._waiting)]
        while latest_first:
            jobs_on = Counter(self._places[each] for each in self._busy)
            trial = min(latest_first, key=lambda each: jobs_on[self._places[each]])
            latest_first.remove(trial)
            if self._waits_for_a_card() and jobs_on[self._places[trial]]:
                break
            if job := self._dispatcher.next_job(self._places[trial]):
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
        held_back = len(self._waiting) if self._waits_for_a_card() else 0
        return self._dispatcher.scheduler.ready > len(self._coming) + self._successors + held_back

    def _cards_wanted(self) -> int:
        """Count the cards that the present jobs should be spread over."""

        jobs = self._dispatcher.scheduler.ready + len(self._busy)
        return min(jobs, self._gpus, self._most_cards)

    def _waits_for_a_card(self) -> bool:
        """Whether a job should not yet share a card, since another card has no worker so far."""
        reached = {self._places[trial] for trial in (*self._waiting, *self._busy)}
        if not self._dispatcher.scheduler.ready or len(reached) >= self._cards_wanted():
            self._spread_at = time.monotonic()
            return False
        if time.monotonic() - self._spread_at > _WAIT_FOR_CARD_SECONDS:
            self._most_cards = len(reached)
        return True

    def _needs_more_to_spread(self) -> bool:
        workers = len(self._coming) + len(self._waiting) + len(self._busy) + self._successors
        to_fill_the_others = (self._cards_wanted() - 1) * (self._per_gpu or 0)
        return self._waits_for_a_card() and workers <= to_fill_the_others

    def _has_spare(self) -> bool:
        return time.monotonic() - self._short_at > _SPARE_SECONDS
