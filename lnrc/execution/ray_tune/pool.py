"""The driver's view of the leases (Tune's trials): which are starting, waiting or busy.

A lease gets its job only once it runs. So no job waits for a worker that is slow to come, and a
worker with nothing to do stays in a lease. Tune would end it, and with it all that it has compiled.

Ray fills one GPU with workers before it uses the next. To give every card a job before any has two,
the pool starts more workers than it has jobs, and leaves those on busy cards waiting.
"""

import math
import pickle
import time
from collections import Counter
from typing import Any

import ray

from lnrc.config.resources import Resources
from lnrc.execution.dispatcher import Dispatcher
from lnrc.execution.memory import Host
from lnrc.execution.ray_tune.lease import Message
from lnrc.execution.ray_tune.mailbox import Parcel, start_mailbox
from lnrc.execution.ray_tune.supply import Wait
from lnrc.execution.resources import TrialResources
from lnrc.search.events import Failed, Outcome
from lnrc.search.job import Job
from lnrc.utils.errors import LnrcError

Objects = dict[str, Any]
"""The references to the corpora and the margins in Ray's object store, by key."""

# Once workers have been spare for this long they are let go, so that a cluster can shrink.
_SPARE_SECONDS = 60
_FAILED_STARTS = 10
# A card that no worker has reached by then may belong to someone else.
_WAIT_FOR_CARD_SECONDS = 60


class WorkerPool:
    """Says when another lease is wanted, and matches waiting leases with the dispatcher's jobs."""

    def __init__(
        self, dispatcher: Dispatcher, resources: Resources, share: TrialResources, objects: Objects
    ) -> None:
        self.resources, self.share, self.mailbox = resources, share, start_mailbox()
        self._dispatcher, self._objects, self._wait = dispatcher, objects, Wait(share.demand)
        self._slots, self._per_gpu, self._gpus = share.slots, share.trials_per_gpu, 0
        self._most_cards = math.ceil(share.slots / self._per_gpu) if self._per_gpu else 0
        self.is_closing = False
        """Whether no new job is handed out, so that this experiment ends and another can follow.
        That is so once GPUs have joined a cluster whose leases ask for none."""
        self._coming: set[str] = set()
        """The leases whose worker will soon ask for a job: new ones, and those between jobs."""
        self._waiting: dict[str, Host] = {}
        self._busy: dict[str, Job] = {}
        self._hosts: dict[str, Host] = {}
        """Where each lease that has ever waited is."""
        self._successors = self._failed_starts = 0
        self._short_at = self._spread_at = time.monotonic()

    @property
    def finished(self) -> bool:
        """Whether no job is left for these leases."""
        return self._dispatcher.scheduler.finished or (self.is_closing and not self._busy)

    def close(self) -> None:
        """End the mailbox."""
        ray.kill(self.mailbox)

    def tick(self) -> None:
        """Let the loggers redraw, and say what the sweep waits for if no job runs."""
        if self._busy:
            self._wait.end()
        self._dispatcher.tick(self._wait.describe)

    def admit(self, lease: str) -> bool:
        """Say whether Tune should start a new lease: for a job, or to keep a worker alive."""
        if not (self._successors or self._is_short() or self._needs_more_to_spread()):
            return False
        self._successors = max(0, self._successors - 1)
        self._coming.add(lease)
        return True

    def receive(self, lease: str, message: Message) -> None:
        """Act on what a lease has sent."""
        if isinstance(message, Host):
            self._coming.discard(lease)
            self._waiting[lease] = self._hosts[lease] = message
            self._failed_starts = 0
            if self.resources.device != "cpu":
                self._gpus = int(ray.cluster_resources().get("GPU", 0))
                self.is_closing = self.is_closing or bool(self._gpus and not self._per_gpu)
        elif isinstance(message, Outcome):
            self._coming.add(lease)
            self._dispatcher.end(self._busy.pop(lease), message)
        else:
            self._dispatcher.report(self._busy[lease], message)

    def complete(self, lease: str) -> None:
        """Note that a lease has ended, and plan a new lease so that Tune keeps its worker alive.

        None is planned if workers are spare and a pending lease can take this one's.
        """
        if lease in self._coming:
            self._coming.remove(lease)
            self._successors += not (self._coming and self._has_spare())

    def lose(self, lease: str, failure: Failed) -> None:
        """Settle the job of a lease whose worker has died."""
        self._waiting.pop(lease, None)
        if job := self._busy.pop(lease, None):
            limit = self.resources.epoch_timeout
            began = self._dispatcher.scheduler.running[job.key].epoch_began_at
            if limit and time.monotonic() - began >= limit:
                failure = Failed.overdue(limit)
            self._dispatcher.end(job, failure)
        elif lease in self._coming:
            self._coming.remove(lease)
            self._failed_starts += 1
            if self._failed_starts > self._slots + _FAILED_STARTS:
                raise LnrcError(f"Ray's workers fail as they start. {failure.reason}")

    def lose_all(self, failure: Failed) -> None:
        """Settle every job of an experiment that has crashed, so that another can follow it."""
        if not self._hosts:
            raise LnrcError(f"Ray's workers fail as they start. {failure.reason}")
        for lease in [*self._busy]:
            self.lose(lease, failure)
        self.is_closing = True

    def hand_out(self) -> None:
        """Send jobs to waiting leases, those on the emptiest cards first. Let spare workers go."""
        latest_first = [] if self.is_closing else [*reversed(self._waiting)]
        while latest_first:
            jobs_on = Counter(self._hosts[each] for each in self._busy)
            lease = min(latest_first, key=lambda each: jobs_on[self._hosts[each]])
            latest_first.remove(lease)
            if self._waits_for_a_card() and jobs_on[self._hosts[lease]]:
                break
            if job := self._dispatcher.next_job(self._hosts[lease]):
                self._busy[lease] = job
                self._post(lease, self._parcel(job))
        ready = self._dispatcher.scheduler.ready
        if self._is_short():
            self._short_at = time.monotonic()
        if not ready and 0 < len(self._busy) < self._slots and not self._coming:
            self._dispatcher.note_idle_slots()
        if self.finished or (not ready and self._has_spare()):
            for lease in [*self._waiting]:
                self._post(lease, None)

    def _parcel(self, job: Job) -> Parcel:
        """Gather a job's inputs. A warm-up's margins enter the object store once, for all jobs.

        The driver puts them there, so they outlive any worker and its node.
        """
        folder, objects = self._dispatcher.folder, self._objects
        if job.warm_up and job.warm_up not in objects:
            objects[job.warm_up] = ray.put(folder.loss_table(job.warm_up))
        margins = objects[job.warm_up] if job.warm_up else None
        return Parcel(pickle.dumps(job), objects[job.corpus], margins, folder.checkpoint(job.key))

    def _post(self, lease: str, parcel: Parcel | None) -> None:
        del self._waiting[lease]
        self.mailbox.post.remote(lease, parcel)

    def _is_short(self) -> bool:
        held_back = len(self._waiting) if self._waits_for_a_card() else 0
        return self._dispatcher.scheduler.ready > len(self._coming) + self._successors + held_back

    def _cards_wanted(self) -> int:
        """Count the cards that the present jobs should be spread over."""
        jobs = self._dispatcher.scheduler.ready + len(self._busy)
        return min(jobs, self._gpus, self._most_cards)

    def _waits_for_a_card(self) -> bool:
        """Whether a job should not yet share a card, since another card has no worker so far."""
        reached = {self._hosts[lease] for lease in (*self._waiting, *self._busy)}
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
