"""One cell's progress: its search, then its winner on every seed."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from lnrc.search import halving
from lnrc.search.cell_runs import CellRuns
from lnrc.search.job import Cost, Job, cost_of
from lnrc.search.plan import Cell
from lnrc.search.trials import Trials
from lnrc.store.cells import CellRecord, Choice, TimedOut, Trial, best_trial
from lnrc.store.folder import SweepFolder
from lnrc.training.run import RunConfig
from lnrc.utils.errors import LnrcError


class PlannedRun(NamedTuple):
    """A run that a cell will need, for estimates. Equal runs have an equal identity."""

    identity: Hashable
    cost: Cost
    cached: bool = False
    is_warm_up: bool = False
    is_sequential: bool = False
    """Whether it must wait for the score of the trial before it."""


class CellSearch:
    """Works out from the folder alone which runs a cell needs next. It writes nothing."""

    def __init__(
        self, key: str, cell: Cell, folder: SweepFolder, errors: Mapping[str, str]
    ) -> None:
        """`errors` has the cause for each job of the sweep that has failed, by its key."""
        self.cell, self._folder = cell, folder
        self.record = folder.cell(key) or CellRecord(recipe=cell.recipe())
        inherited = {name: cell.space.base.value(name) for name in cell.space.inherited}
        if inherited and inherited != self.record.inherited:
            self.record = CellRecord(recipe=self.record.recipe, inherited=inherited)
        self._runs = CellRuns(cell, folder, errors)
        self._search = Trials(cell, self._runs, self.record.trials)
        stop = self.record.timed_out
        if stop and (stop.seconds, stop.budget) == (cell.search.timeout, cell.trials):
            self._search.cut(stop.trials)
        elif stop:
            self._update(timed_out=None, choice=None)

    @property
    def trials(self) -> list[Trial]:
        """The trials that have been suggested so far."""
        return self._search.trials

    @property
    def trial_configs(self) -> list[RunConfig]:
        """Each trial's configuration, and then those that are trained ahead of their suggestion."""
        return self._search.numbered

    @property
    def has_sequential_trials(self) -> bool:
        """Whether trials are held back that `search.parallel` would let start."""
        search = self.cell.search
        is_serial = search.parallel is None and search.pruner == "none"
        return is_serial and len(self._search.upcoming) < self._search.length

    def advance(self) -> list[Job]:
        """Take in what has finished, and list what can start. An empty list means done."""
        self._update(error=None)
        self._runs.refresh()
        jobs = self._search.advance()
        self._record_trials()
        if not jobs:
            self._raise_failures()
        if winner := self._winner():
            if error := self._runs.error(winner, self.cell.seeds):
                if not jobs:
                    raise LnrcError(error)
                return jobs
            jobs += self._runs.missing(winner, self.cell.seeds)
            if not jobs:
                self._choose(winner)
                jobs = self._without_weights(winner)
        return jobs

    def _raise_failures(self) -> None:
        """Leave a cell incomplete if some trial has failed. The next sweep tries that one again."""
        failed = {n: trial for n, trial in enumerate(self.trials) if trial.state == "failed"}
        for trial in failed.values():
            numbers = f"trial{'s' if len(failed) > 1 else ''} {', '.join(map(str, failed))}"
            opening = f"Its search is incomplete: {numbers} failed. " if self.trials[1:] else ""
            raise LnrcError(f"{opening}{trial.error}")

    def time_out(self, running: set[str]) -> None:
        """Start no further trial. Those that have begun are seen through."""
        self._runs.refresh()
        begun, seconds = self._search.count_begun(running), self.cell.search.timeout
        if seconds and begun < self._search.length:
            self._search.cut(begun)
            stop = TimedOut(seconds=seconds, budget=self.cell.trials, trials=begun)
            self._update(timed_out=stop, choice=None)

    def fail(self, reason: str) -> None:
        """Record why the cell cannot finish. The next sweep tries it again."""
        self._update(error=reason)

    def planned_runs(self) -> list[PlannedRun]:
        """List the cell's runs. One that depends on a score is taken to cost as the others do."""
        cell, winner, upcoming = self.cell, self._winner(), self._search.upcoming
        share = halving.EXPECTED_SHARE if cell.search.pruner == "halving" and not winner else 1
        pruned = {n for n, trial in enumerate(self.trials) if trial.pruned_at}
        runs = [
            self._planned(config, seed, share, is_pruned=number in pruned)
            for number, config in enumerate(upcoming)
            for seed in cell.trial_seeds
        ]
        typical = Cost.mean([run.cost for run in runs])
        later = product(range(len(upcoming), self._search.length), cell.trial_seeds)
        runs += [
            PlannedRun((self, each), typical, is_sequential=self.has_sequential_trials)
            for each in later
        ]
        for seed in [seed for seed in cell.seeds if seed not in cell.trial_seeds]:
            unknown = PlannedRun((self, seed), typical * (1 / share))
            runs.append(self._planned(winner, seed) if winner else unknown)
        if any(config.method.needs_warm_up for config in upcoming):
            needs_all = winner is None or winner.method.needs_warm_up
            seeds = {*cell.trial_seeds, *(cell.seeds if needs_all else ())}
            runs += [self._planned(cell.warm_up, seed) for seed in seeds]
        return runs

    def jobs_by_trial(self) -> list[tuple[int | None, Job]]:
        """List the runs so far, each with its trial's number. A mere warm-up has none."""
        numbers: dict[RunConfig, list[int]] = {}
        for number, config in enumerate(self._search.numbered):
            numbers.setdefault(config, []).append(number)
        return [
            (number, job)
            for (config, _), job in self._runs.jobs.items()
            if config in numbers or job.is_warm_up
            for number in numbers.get(config, [None])
        ]

    def runs_that_may_win(self) -> set[str]:
        """Return the keys of the runs that have won or still may, whose weights must be kept."""
        # While the search lasts even a warm-up may win, as a trial that comes to the same run.
        winner = self._winner() if self._search.finished and not self.record.error else None
        keys = {job.key for (config, _), job in self._runs.jobs.items() if winner in (None, config)}
        leader = best_trial(self.trials, self.cell.search.metric)
        lost = {key for trial in self.trials for key in trial.trainings}
        return (keys if winner else keys - lost).union(
            self.record.winners, leader.trainings if leader else ()
        )

    def _without_weights(self, winner: RunConfig) -> list[Job]:
        """List the winner's runs whose weights were deleted when it lost under another spec."""
        jobs = (self._runs.jobs[winner, seed] for seed in self.cell.seeds)
        lost = (job for job in jobs if self._folder.has_lost_weights(job.key))
        return [self._runs.first_needed(replace(job, for_weights=True)) for job in lost]

    def _winner(self) -> RunConfig | None:
        """Return the best trial once the search is over, or at once if it has a single trial."""
        space = self.cell.space
        if not self._search.finished:
            return space.first if self._search.length == 1 else None
        if (best := best_trial(self.trials, self.cell.search.metric)) is None:
            raise LnrcError("Every trial diverged. Lower learning_rate.")
        return space.base.with_values(best.params)

    def _record_trials(self) -> None:
        jobs = self._runs.jobs.values()
        root = f"{self._folder.root}/"
        # Records travel, so they name a log by its place in the folder.
        trials = [
            t.model_copy(update={"error": t.error.replace(root, "")}) if t.error else t
            for t in self.trials
        ]
        self._update(
            trials=[*trials, *self.record.trials[len(self.trials) :]],
            warm_ups=self.record.warm_ups | {job.seed: job.warm_up for job in jobs if job.warm_up},
        )

    def _choose(self, winner: RunConfig) -> None:
        keys = {seed: self._runs.jobs[winner, seed].key for seed in self.cell.seeds}
        for seed, key in keys.items():
            if (run := self._folder.run(key)) is None or run.diverged:
                raise LnrcError(f"The training of seed {seed} diverged. Lower learning_rate.")
        params, earlier = self.cell.space.params_of(winner), self.record.choice
        if earlier and earlier.params == params:
            keys = earlier.trainings | keys
        self._record_trials()
        self._update(choice=Choice(trials=self.cell.trials, params=params, trainings=keys))

    def _planned(
        self, config: RunConfig, seed: int, share: float = 1, is_pruned: bool = False
    ) -> PlannedRun:
        if job := self._runs.job(config, seed):
            cached = is_pruned or self._runs.is_finished(job)
            return PlannedRun(job.key, job.cost * share, cached, job.is_warm_up)
        corpus = self.cell.corpus
        return PlannedRun((corpus.digest, config, seed), cost_of(config, corpus) * share)

    def _update(self, **changes: object) -> None:
        self.record = self.record.model_copy(update=changes)
