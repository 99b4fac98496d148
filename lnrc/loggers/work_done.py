"""How much of a sweep's work is done, by the estimated cost of its runs, and the time left."""

import time

from lnrc.loggers.events import Event, Logger, Started, Stepped
from lnrc.search.job import Job
from lnrc.search.scheduler import Scheduler
from lnrc.store.records import RunRecord


class WorkDone(Logger):
    """Counts only what this command has trained, so a resumed sweep starts from 0 again."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._under_way: dict[str, float] = {}
        self._done = 0.0
        self._began: float | None = None

    @property
    def has_begun(self) -> bool:
        """Whether any worker has been given a job."""
        return self._began is not None

    @property
    def share(self) -> float:
        """The share of the work that is done."""
        return self._done / max(self._done + self._left, 1) if self._left else 1

    @property
    def seconds_left(self) -> float | None:
        """The time that the rest would take at the pace so far, once there is one."""
        if not (self._began and self._done):
            return None
        return self._left * (time.monotonic() - self._began) / self._done

    def on_assign(self, job: Job) -> None:
        """Start the clock with the first job."""
        self._began = self._began or time.monotonic()
        self._under_way[job.key] = 0

    def on_event(self, job: Job, event: Event) -> None:
        """Count a job's steps."""
        match event:
            case Started(epochs):
                examples = sum(epoch.examples for epoch in epochs)
                self._under_way[job.key] = job.cost.total * examples / job.examples
            case Stepped(examples):
                cost = job.cost.total * examples / job.examples
                self._done += cost - self._under_way[job.key]
                self._under_way[job.key] = cost

    def on_end(self, job: Job, record: RunRecord | None) -> None:
        """Leave a job that has ended to the scheduler's count."""
        self._under_way.pop(job.key, None)

    @property
    def _left(self) -> float:
        return max(0.0, self._scheduler.cost_left - sum(self._under_way.values()))
