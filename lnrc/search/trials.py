"""A cell's trials: suggesting them, scoring them from their runs, and pruning them.

Which scores a suggestion sees is fixed by its number, and never by what happens to have finished.
So the trials are the same with any number of workers, and after any interruption.
"""

from dataclasses import replace
from itertools import takewhile
from statistics import fmean

from lnrc.search import halving
from lnrc.search.cell_runs import CellRuns
from lnrc.search.job import Job
from lnrc.search.plan import Cell
from lnrc.search.study import BLIND, Study
from lnrc.store.cells import Trial
from lnrc.store.records import Epoch, best_epoch, best_true_score
from lnrc.training.run import RunConfig
from lnrc.training.selection import FINER_METRIC
from lnrc.utils.digests import derive_seed
from lnrc.utils.metrics import METRICS


class Trials:
    """Brings a search up to date with the sweep folder, and lists the jobs that it waits for."""

    def __init__(self, cell: Cell, runs: CellRuns, recorded: list[Trial]) -> None:
        self._cell, self._runs, self._recorded = cell, runs, recorded
        self._search, self._seeds, space = cell.search, cell.trial_seeds, cell.space
        # Not from the cell's key, which depends on the test labels.
        seed = derive_seed("search", space.first.method.name, space.first.noise.rate)
        self._study = Study(space.axes, space.start_points(cell.search.start), seed, cell.search)
        self.length = self._study.length(cell.trials)
        self.trials: list[Trial] = []
        self._configs: list[RunConfig] = []
        self._halves = cell.search.pruner == "halving"
        self._batch = cell.search.parallel or halving.BATCH
        ahead = [] if self._halves else self._study.points_needing_no_score(cell.trials)
        self._score_free = [space.base.with_values(point) for point in ahead]
        self._told = 0

    @property
    def upcoming(self) -> list[RunConfig]:
        """The trials that have been suggested, and then those that are sure to be."""
        known = [*self._configs, *self._score_free] or [self._cell.space.first]
        return list(dict.fromkeys(known))[: self.length]

    @property
    def numbered(self) -> list[RunConfig]:
        """Each trial's configuration, and then those that are trained ahead of their suggestion."""
        return [*self._configs, *(each for each in self.upcoming if each not in self._configs)]

    @property
    def finished(self) -> bool:
        """Whether every trial has ended."""
        return len(self.trials) == self.length and not self._open()

    def advance(self) -> list[Job]:
        """Score what has been trained, suggest all that can be, and list what is missing."""
        while True:
            while self._can_suggest():
                self._suggest()
            waiting = self._run_rungs() if self._halves else self._run_whole()
            self._end_if_out_of_patience()
            if not self._can_suggest():
                break
        # Under a time limit, all cells take their trials in step.
        return [
            replace(job, rank=number if self._search.timeout else 0)
            for number, jobs in list(waiting.items())[: self._search.parallel]
            for job in jobs
        ]

    def cut(self, length: int) -> None:
        """End the search with its first `length` trials."""
        self.length = min(self.length, length)
        del self.trials[length:], self._configs[length:]

    def count_begun(self, running: set[str]) -> int:
        """Count the trials up to the last one that has begun. The default always counts."""
        begun = (
            number
            for number, config in enumerate(self.upcoming)
            for seed in self._seeds
            if (job := self._runs.job(config, seed))
            if job.key in running or self._runs.has_begun(job)
        )
        return 1 + max(begun, default=0)

    def _last_allowed(self) -> int:
        """Return the last trial that `search.patience` is sure to allow, by the scores so far.

        Halving compares a whole batch, so under it a batch that may begin is seen through.
        """
        if self._search.patience is None:
            return self.length
        ended = [*takewhile(lambda trial: trial.state != "running", self.trials)]
        values = [trial.value if trial.state == "complete" else None for trial in ended]
        last_gain = METRICS[self._search.metric].best(values) or 0
        last = max(last_gain + self._search.patience, len(self._study.starts) - 1)
        return last - last % self._batch + self._batch - 1 if self._halves else last

    def _end_if_out_of_patience(self) -> None:
        if not self._open() and len(self.trials) > self._last_allowed():
            self.length = len(self.trials)

    def _open(self) -> list[int]:
        return [number for number, trial in enumerate(self.trials) if trial.state == "running"]

    def _trials_visible_to(self, number: int) -> int:
        """Count the trials, from the first, on whose scores a trial is suggested."""
        if self._halves:
            return number - number % self._batch
        if self._search.sampler_name in BLIND:
            return 0
        # Half as many again as are in flight, so that one slow run does not hold up the rest.
        return max(0, number + 1 - (self._search.parallel or 1) * 3 // 2)

    def _can_suggest(self) -> bool:
        number = len(self.trials)
        needed = self.trials[self._told : self._trials_visible_to(number)]
        is_allowed = number < self.length and number <= self._last_allowed()
        return is_allowed and all(trial.state != "running" for trial in needed)

    def _suggest(self) -> None:
        number, space = len(self.trials), self._cell.space
        for earlier in range(self._told, self._trials_visible_to(number)):
            self._study.tell(earlier, self.trials[earlier].value, self.trials[earlier].pruned_at)
        self._told = self._trials_visible_to(number)
        recorded = self._recorded[number].params if number < len(self._recorded) else None
        self._configs.append(space.base.with_values(self._study.ask(recorded)))
        self.trials.append(Trial(params=space.params_of(self._configs[-1]), state="running"))

    def _run_whole(self) -> dict[int, list[Job]]:
        """End each trial whose runs have finished. Returns the jobs of the others."""
        waiting = self._missing(self._without_failed(self._open(), share=1), share=1)
        for number in set(self._open()) - waiting.keys():
            self.trials[number] = self._score(number, share=1)
        ahead = enumerate(self.upcoming[len(self._configs) :], len(self._configs))
        return waiting | {
            number: jobs
            for number, config in ahead
            if (jobs := self._runs.missing(config, self._seeds))
            if not self._runs.error(config, self._seeds)
        }

    def _run_rungs(self) -> dict[int, list[Job]]:
        """Take the latest batch as far through its rungs as its runs allow."""
        alive = list(range(self._trials_visible_to(len(self.trials) - 1), len(self.trials)))
        for share in halving.RUNGS if self._open() else ():
            if len(alive := self._without_failed(alive, share)) < 2:
                break
            if waiting := self._missing(alive, share):
                return waiting
            scored = {number: self._score(number, share) for number in alive}
            alive = halving.survivors(scored, self._search.metric)
            for number in scored.keys() - alive:
                self.trials[number] = scored[number]
            for number in set(alive).intersection(self._open()):
                so_far = {"value": scored[number].value}
                self.trials[number] = self.trials[number].model_copy(update=so_far)
        return self._run_whole()

    def _without_failed(self, numbers: list[int], share: float) -> list[int]:
        """End the trials that an error keeps from a share of their length. Returns the others."""
        errors = {n: self._runs.error(self._configs[n], self._seeds, share) for n in numbers}
        for number in filter(errors.get, numbers):
            params = self.trials[number].params
            self.trials[number] = Trial(params=params, state="failed", error=errors[number])
        return [number for number in numbers if not errors[number]]

    def _missing(self, numbers: list[int], share: float) -> dict[int, list[Job]]:
        jobs = {n: self._runs.missing(self._configs[n], self._seeds, share) for n in numbers}
        return {number: each for number, each in jobs.items() if each}

    def _score(self, number: int, share: float) -> Trial:
        """Return a trial as it would end at a share of its length."""
        config, metric = self._configs[number], self._search.metric
        runs = [self._runs.progress(config, seed, share) for seed in self._seeds]
        keys = [self._runs.jobs[config, seed].key for seed in self._seeds]
        best = [run.epochs[best_epoch(run.epochs, metric) or 0] for run in runs]
        diverged = any(epoch.diverged for run in runs for epoch in run.epochs)
        value = None if diverged else _mean([epoch.selection_score(metric) for epoch in best])
        true_scores = (best_true_score(run.epochs, metric) for run in runs)
        is_whole = all(run.finished for run in runs)
        return Trial(
            params=self.trials[number].params,
            trainings=keys,
            state="diverged" if value is None else "complete" if is_whole else "pruned",
            value=value,
            tie_break=fmean(_tie_break(run.epochs, metric) for run in runs),
            best_true_scores={
                seed: each
                for seed, each in zip(self._seeds, true_scores, strict=True)
                if each is not None
            },
            error="Its loss or its predictions are not finite, so it cannot win."
            if diverged
            else None,
            pruned_at=None if is_whole or value is None else share,
            curve=[epoch.selection_score(metric) for epoch in runs[0].epochs],
            epochs=sum(len(run.epochs) for run in runs),
            examples_seen=sum(epoch.examples for run in runs for epoch in run.epochs),
            seconds=round(sum(run.seconds for run in runs), 3),
        )


def _tie_break(epochs: list[Epoch], metric: str) -> float:
    """Return the lowest log-loss among the epochs that have a run's best score."""
    best = epochs[best_epoch(epochs, metric) or 0].selection_score(metric)
    tied = (epoch for epoch in epochs if epoch.selection_score(metric) == best)
    return min(epoch.selection_score(FINER_METRIC) or 0 for epoch in tied)


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if len(known) == len(values) else None
