"""The runs of one cell: the job of each, which of them the folder lacks, and a trial's score."""

import math
from collections.abc import Mapping
from statistics import fmean

from lnrc.methods.standard import Standard
from lnrc.search.job import Job, cost_of
from lnrc.search.plan import Cell
from lnrc.store.cells import Trial
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Epoch, best_epoch, best_true_score
from lnrc.training.run import Run, RunConfig
from lnrc.training.selection import FINER_METRIC
from lnrc.utils.errors import LnrcError

_DIVERGED = "Its loss or its predictions are not finite, so it cannot win."


class CellRuns:
    """All trials of a cell read one warm-up for each seed: Standard with the first's settings."""

    def __init__(self, cell: Cell, folder: SweepFolder, errors: Mapping[str, str]) -> None:
        """`errors` has the cause for each job of the sweep that has failed, by its key."""
        self._cell, self._folder, self._errors = cell, folder, errors
        self._unplannable: dict[tuple[RunConfig, int], str] = {}
        self.jobs: dict[tuple[RunConfig, int], Job] = {}

    def job(self, config: RunConfig, seed: int) -> Job | None:
        """Return a run's job, or None while the warm-up that decides its key has not finished."""
        if (config, seed) not in self.jobs and (config, seed) not in self._unplannable:
            warm_up = self.job(self._cell.warm_up, seed) if config.method.needs_warm_up else None
            if warm_up and not self._folder.has_arrays(warm_up.key):
                return None
            margins = self._folder.loss_table(warm_up.key) if warm_up else None
            try:
                run = Run(self._cell.corpus, config, seed, margins)
                self.jobs[config, seed] = self._job_of(run, warm_up.key if warm_up else None)
            except LnrcError as error:
                self._unplannable[config, seed] = str(error)
        return self.jobs.get((config, seed))

    def missing(self, config: RunConfig, seeds: list[int], share: float = 1) -> list[Job]:
        """List the jobs that bring each seed's run to a share of its length, or their warm-ups."""
        jobs = []
        for seed in seeds:
            if (job := self.job(config, seed)) is None:
                warm_up = self.job(self._cell.warm_up, seed)
                jobs += [warm_up] if warm_up and not self._folder.has_arrays(warm_up.key) else []
            elif not self._folder.has_run(job.key):
                job = job.up_to(share)
                if len(self._folder.progress(job.key).epochs) < (job.until or math.inf):
                    jobs.append(job)
        return jobs

    def error(self, config: RunConfig, seeds: list[int], share: float = 1) -> str | None:
        """Say why some run of a trial cannot reach a share of its length, if one cannot."""
        causes = [self._errors.get(job.key) for job in self.missing(config, seeds, share)]
        unplannable = [self._unplannable.get((config, seed)) for seed in seeds]
        return next(filter(None, [*unplannable, *causes]), None)

    def score(self, config: RunConfig, share: float) -> Trial:
        """Return a trial as it stood at a share of its length, however far it has gone since."""
        seeds, metric = self._cell.trial_seeds, self._cell.search.metric
        jobs = [self.jobs[config, seed].up_to(share) for seed in seeds]
        runs, seconds, is_whole = list[list[Epoch]](), 0.0, True
        for job in jobs:
            stored = self._folder.progress(job.key)
            runs.append(stored.epochs[: job.until])
            seconds += stored.seconds * _examples(runs[-1]) / _examples(stored.epochs)
            is_whole &= self._folder.has_run(job.key) and len(runs[-1]) == len(stored.epochs)
        diverged = any(epoch.diverged for epochs in runs for epoch in epochs)
        values, tie_breaks = zip(*(_best_scores(epochs, metric) for epochs in runs), strict=True)
        value = None if diverged or None in values else fmean(values)
        return Trial(
            params=self._cell.space.params_of(config),
            trainings=[job.key for job in jobs],
            state="diverged" if value is None else "complete" if is_whole else "pruned",
            value=value,
            tie_break=fmean(tie_breaks),
            best_true_scores={
                seed: score
                for seed, epochs in zip(seeds, runs, strict=True)
                if (score := best_true_score(epochs, metric)) is not None
            },
            error=_DIVERGED if diverged else None,
            pruned_at=None if is_whole or value is None else share,
            curve=[epoch.selection_score(metric) for epoch in runs[0]],
            epochs=sum(map(len, runs)),
            examples_seen=sum(map(_examples, runs)),
            seconds=round(seconds, 3),
        )

    def _job_of(self, run: Run, warm_up: str | None) -> Job:
        cell, config, label = self._cell, run.config, self._cell.place.method
        if is_warm_up := run.is_warm_up:
            # Variants of Standard, such as with another optimiser, keep their labels.
            label = label if cell.space.first.method == Standard() else "standard"
            config, warm_up = config.warm_up, None
        return Job(
            key=run.key,
            dataset=cell.place.dataset,
            corpus=cell.corpus.digest,
            config=config,
            seed=run.seed,
            warm_up=warm_up,
            is_warm_up=is_warm_up,
            label=label,
            epoch_sizes=tuple(size for stage in run.stages for size in stage.pass_sizes()),
            cost=cost_of(config, cell.corpus),
        )


def _examples(epochs: list[Epoch]) -> int:
    return sum(epoch.examples for epoch in epochs)


def _best_scores(epochs: list[Epoch], metric: str) -> tuple[float | None, float]:
    """Return a run's best score, and the lowest log-loss among the epochs that have it."""
    best = epochs[best_epoch(epochs, metric) or 0].selection_score(metric)
    tied = (epoch for epoch in epochs if epoch.selection_score(metric) == best)
    return best, min(epoch.selection_score(FINER_METRIC) or 0 for epoch in tied)
