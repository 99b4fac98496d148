"""Interleaves the cells of a sweep. A training that several cells need runs once, for all."""

import logging
from collections import defaultdict
from collections.abc import Iterable

from lnrc.errors import LnrcError
from lnrc.search.cell_run import CellRun
from lnrc.search.job import Job
from lnrc.search.plan import Plan
from lnrc.search.study import new_journal
from lnrc.store.folder import SweepFolder

_log = logging.getLogger(__name__)


class Schedule:
    """Hands out jobs, and is told how they ended. It knows nothing of where they run."""

    def __init__(self, plan: Plan, folder: SweepFolder) -> None:
        self.plan = plan
        self.running: dict[str, Job] = {}
        self.done: set[str] = set()
        self.failed: set[str] = set()
        self._ready: dict[str, Job] = {}
        self._waiting: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._errors: dict[str, str] = {}
        storage = new_journal(folder.studies)
        self._runs = {key: CellRun(key, plan, folder, storage) for key in plan.cells}
        self._advance(self._runs)

    @property
    def finished(self) -> bool:
        """Whether nothing is left to run."""
        return not self._ready and not self.running

    @property
    def work_left(self) -> float:
        """Estimate the work of all trainings that have not ended."""
        return sum(run.work_left for run in self._runs.values())

    def start_next(self) -> Job | None:
        """Take a job: warm-ups first, since cells wait for them, and then the longest."""
        if not self._ready:
            return None
        job = max(self._ready.values(), key=lambda job: (job.is_warm_up, job.work))
        self.running[job.key] = self._ready.pop(job.key)
        return job

    def finish(self, job: Job) -> None:
        """Move on the cells that waited for a job, whose record is now in the folder."""
        del self.running[job.key]
        self._advance(self._waiting.pop(job.key))

    def fail(self, job: Job, reason: str) -> None:
        """Give up a job, and with it the cells that need it."""
        self._errors[job.key] = f"The training of {job.label}, seed {job.seed} failed: {reason}"
        self.finish(job)

    def _advance(self, cells: Iterable[str]) -> None:
        for cell in cells:
            if cell in self.failed:
                continue
            run = self._runs[cell]
            try:
                jobs = run.advance()
                for job in jobs:
                    if job.key in self._errors:
                        raise LnrcError(self._errors[job.key])
            except LnrcError as error:
                _log.error("%s: %s", run.cell.place.name, error)
                run.fail(str(error))
                self.failed.add(cell)
                continue
            if not jobs:
                self.done.add(cell)
            for job in jobs:
                self._waiting[job.key][cell] = None
                if job.key not in self.running:
                    self._ready.setdefault(job.key, job)
