"""Interleaves the cells of a sweep. A run that several cells need is trained once, for all."""

import logging
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable

from lnrc.search.cell_search import CellSearch
from lnrc.search.events import Attempt
from lnrc.search.job import Job
from lnrc.search.journal import Journal
from lnrc.search.plan import Cell
from lnrc.search.planned_runs import PlannedRun, planned_runs
from lnrc.store.folder import SweepFolder
from lnrc.utils.errors import LnrcError

ATTEMPTS = 3

_log = logging.getLogger(__name__)


class Scheduler:
    """Hands out jobs, and is told how they ended. It knows nothing of where they run."""

    def __init__(self, cells: dict[str, Cell], folder: SweepFolder) -> None:
        self.running: dict[str, Attempt] = {}
        self.done: set[str] = set()
        self.failed: dict[str, str] = {}
        """The reason for each cell that cannot finish."""
        self.changed: dict[str, CellSearch] = {}
        """The cells that have moved on since the loggers were last told."""
        self._folder, self._journal = folder, Journal(folder.studies)
        self._ready: dict[str, Job] = {}
        self._waiting: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._errors: dict[str, str] = {}
        self._losses = Counter[str]()
        self._planned: dict[str, list[PlannedRun]] = {}
        self.searches = {
            key: CellSearch(key, cell, folder, self._errors) for key, cell in cells.items()
        }
        self._earlier_winners = folder.winners(ignoring=cells)
        self._may_win = {key: search.record.winners for key, search in self.searches.items()}
        limits = [cell.search.timeout for cell in cells.values() if cell.search.timeout]
        self._deadline = time.monotonic() + min(limits, default=math.inf)
        self._advance(self.searches)

    @property
    def finished(self) -> bool:
        """Whether nothing is left to run."""
        return not self._ready and not self.running

    @property
    def ready(self) -> int:
        """How many jobs could start now."""
        return len(self._ready)

    @property
    def cost_left(self) -> float:
        """The estimated cost of all runs that have not ended, in trained pairs."""
        costs = {run.identity: run.cost for runs in self._planned.values() for run in runs}
        return sum(cost.total for cost in costs.values())

    @property
    def has_sequential_trials(self) -> bool:
        """Whether a cell holds back trials that `search.parallel` would let start."""
        return any(
            s.has_sequential_trials for key, s in self.searches.items() if key not in self.failed
        )

    def running_by_cell(self) -> Counter[str]:
        """Count the running jobs that each cell waits for."""
        return Counter(cell for key in self.running for cell in self._waiting.get(key, ()))

    def start_next(self) -> Job | None:
        """Take a job: warm-ups first, since cells wait for them, and then the longest."""
        if time.monotonic() >= self._deadline:
            self._time_out()
        if not self._ready:
            return None
        job = max(self._ready.values(), key=lambda j: (-j.rank, j.is_warm_up, j.cost.total))
        self.running[job.key] = Attempt(self._ready.pop(job.key))
        return job

    def finish(self, job: Job, error: str | None = None) -> None:
        """Move on the cells that waited for a job. With an `error`, it is given up."""
        if error:
            self._errors[job.key] = f"The training of {job.label}, seed {job.seed} failed: {error}"
        del self.running[job.key]
        self._advance(self._waiting.pop(job.key, {}))

    def put_back(self, job: Job) -> None:
        """Queue a job again, ahead of its equals."""
        self._ready = {job.key: self.running.pop(job.key).job} | self._ready

    def lose(self, job: Job, reason: str) -> None:
        """Try again a job whose worker was lost, unless that keeps happening at the same point."""
        got_further = self.running[job.key].has_saved_an_epoch
        self._losses[job.key] = 1 if got_further else self._losses[job.key] + 1
        if self._losses[job.key] < ATTEMPTS:
            _log.warning("%s: its worker was lost, so it will run again. %s", job.name, reason)
            self.put_back(job)
        else:
            self.finish(job, f"Its worker was lost {ATTEMPTS} times. {reason}")

    def _time_out(self) -> None:
        self._deadline = math.inf
        ended = self.done.union(self.failed)
        unfinished = {key: search for key, search in self.searches.items() if key not in ended}
        for search in unfinished.values():
            search.time_out(self.running)
        if any(search.record.timed_out for search in unfinished.values()):
            _log.info("The search's time is up. The best trials so far go on to their seeds.")
        self._ready.clear()
        self._waiting.clear()
        self._advance(unfinished)

    def _advance(self, cells: Iterable[str]) -> None:
        for key in cells:
            if key in self.failed or not self._has_its_start(key):
                continue
            search = self.changed[key] = self.searches[key]
            self._queue_jobs_of(search)
            self._folder.save_cell(key, search.record)
            self._journal.publish(key, search.cell, search.trials)
            self._may_win[key] = search.runs_that_may_win()
            pruned = {run for trial in search.trials if trial.pruned_at for run in trial.trainings}
            # Another cell may be waiting for the same run.
            for run in pruned.difference(self._ready, self.running):
                self._folder.drop_checkpoint(run)
            if key in self.done or key in self.failed:
                self._advance(k for k, each in self.searches.items() if each.cell.origin == key)
        self._folder.keep_weights(self._earlier_winners.union(*self._may_win.values()))

    def _has_its_start(self, key: str) -> bool:
        """Whether a cell can begin. One with `from` takes over the other cell's winner first."""
        cell = self.searches[key].cell
        if cell.origin is None or cell.origin in self.failed:
            return True
        if cell.origin not in self.done:
            self._planned[key] = planned_runs(self.searches[key])
            return False
        choice = self.searches[cell.origin].record.choice
        assert choice is not None
        cell = cell.starting_from(choice.params)
        self.searches[key] = CellSearch(key, cell, self._folder, self._errors)
        return True

    def _queue_jobs_of(self, search: CellSearch) -> None:
        """Queue what a cell needs next, or else count it as done or as failed."""
        try:
            if search.cell.origin:
                raise LnrcError(f"It starts from {search.cell.place.origin}, which has no winner.")
            jobs = search.advance()
            if broken := next((job.key for job in jobs if job.key in self._errors), None):
                raise LnrcError(self._errors[broken])
            self._planned[search.key] = [run for run in planned_runs(search) if not run.cached]
        except LnrcError as error:
            search.fail(str(error))
            self.failed[search.key], self._planned[search.key] = str(error), []
            self._ready = {
                k: v for k, v in self._ready.items() if self._waiting[k].keys() - self.failed.keys()
            }
            return
        if not jobs:
            self.done.add(search.key)
        for job in jobs:
            self._waiting[job.key][search.key] = None
            if job.key not in self.running:
                # Of two jobs for one run the longer stays, so a warm-up is never cut short.
                queued = self._ready.get(job.key, job)
                self._ready[job.key] = max(queued, job, key=lambda j: j.until or math.inf)
