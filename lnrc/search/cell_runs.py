"""The runs of one cell: the job of each, and how far the sweep folder has it."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from lnrc.search.job import Job, make_job, prior_job
from lnrc.search.plan import Cell
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Epoch
from lnrc.training.run import RunConfig
from lnrc.utils.errors import DamagedRecordError, LnrcError


class RunProgress(NamedTuple):
    """A run's epochs so far, the time that they took, and whether the run ended with them."""

    epochs: list[Epoch]
    seconds: float
    finished: bool


class CellRuns:
    """All trials of a cell read one warm-up for each seed: Standard with the first's settings."""

    def __init__(self, cell: Cell, folder: SweepFolder, errors: Mapping[str, str]) -> None:
        """`errors` has the cause for each job of the sweep that has failed, by its key."""
        self._cell, self._folder, self._errors = cell, folder, errors
        self._unplannable: dict[tuple[RunConfig, int], str] = {}
        self.jobs: dict[tuple[RunConfig, int], Job] = {}
        self._finished: set[str] = set()
        self.refresh()

    def refresh(self) -> None:
        """Look at the folder again. Runs land at any moment, so until then each answer stands."""
        self._stored = cache(self._read)

    def job(self, config: RunConfig, seed: int) -> Job | None:
        """Return a run's job, or None while the warm-up that decides its key has not finished."""
        if (config, seed) not in self.jobs and (config, seed) not in self._unplannable:
            warm_up = self.warm_up(seed) if config.method.needs_warm_up else None
            if warm_up and not self.is_finished(warm_up):
                return None
            try:
                self.jobs[config, seed] = make_job(self._cell, config, seed, warm_up, self._folder)
            except DamagedRecordError:
                raise
            except LnrcError as error:
                self._unplannable[config, seed] = str(error)
        return self.jobs.get((config, seed))

    def error(self, config: RunConfig, seeds: list[int], share: float = 1) -> str | None:
        """Say why some run of a trial cannot reach a share of its length, if one cannot."""
        jobs = self.missing(config, seeds, share)
        causes = [self._unplannable.get((config, seed)) for seed in seeds]
        return next(filter(None, [*causes, *(self._errors.get(job.key) for job in jobs)]), None)

    def warm_up(self, seed: int) -> Job:
        """Return the job of a seed's warm-up."""
        job = self.job(self._cell.warm_up, seed)
        assert job is not None
        return job

    def has_begun(self, job: Job) -> bool:
        """Whether the folder has any epoch of a job."""
        return bool(self._stored(job.key).epochs)

    def is_finished(self, job: Job) -> bool:
        """Whether the folder has a job's record."""
        return job.key in self._finished or self._stored(job.key).finished

    def missing(self, config: RunConfig, seeds: list[int], share: float = 1) -> list[Job]:
        """List the jobs that bring each seed's run to a share of its length, or what those need."""
        jobs = []
        for seed in seeds:
            if (job := self.job(config, seed)) is None:
                jobs.append(self.warm_up(seed))
            elif not self.is_finished(job):
                job = job.up_to(share)
                if job.until is None or len(self._stored(job.key).epochs) < job.until:
                    jobs.append(job)
        return [self.first_needed(job) for job in jobs]

    def first_needed(self, job: Job) -> Job:
        """Return a job, or that of its selection rule's label model if the folder lacks it."""
        is_ready = job.prior is None or self._folder.has_prior(job.prior)
        return job if is_ready else prior_job(job, self._cell.corpus)

    def progress(self, config: RunConfig, seed: int, share: float) -> RunProgress:
        """Return a run as it stood at a share of its length, however far it has gone since."""
        job = self.jobs[config, seed].up_to(share)
        whole = self._stored(job.key)
        epochs = whole.epochs[: job.until]
        seen = sum(e.examples for e in epochs) / sum(e.examples for e in whole.epochs)
        return RunProgress(epochs, whole.seconds * seen, whole.finished and seen == 1)

    def _read(self, key: str) -> RunProgress:
        # In this order, since a run that finishes loses its paused record.
        paused, finished = self._folder.paused(key), self._folder.run(key)
        if finished:
            self._finished.add(key)
        run = finished or paused
        return (
            RunProgress(run.epochs, run.seconds, bool(finished))
            if run
            else RunProgress([], 0, False)
        )
