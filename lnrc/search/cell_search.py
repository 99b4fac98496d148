"""One cell's progress: its search on the first seed, then its winner on every seed."""

from collections.abc import Hashable
from functools import cache
from typing import NamedTuple

from lnrc.config.recipe import recipe_values
from lnrc.search.cost import Cost, cost_of
from lnrc.search.job import Job, make_job
from lnrc.search.plan import Cell
from lnrc.search.study import Study
from lnrc.store.folder import SweepFolder
from lnrc.store.records import CellRecord, Choice, Trial, first_best
from lnrc.training.run import RunConfig
from lnrc.utils.errors import LnrcError
from lnrc.utils.seeds import derive_seed


class PlannedRun(NamedTuple):
    """A run that a cell will need, for estimates. Equal runs have an equal identity."""

    identity: Hashable
    cost: Cost
    cached: bool = False
    is_warm_up: bool = False
    in_turn: bool = False
    """Whether it must wait for the score of the trial before it."""


class CellSearch:
    """Works out from the folder alone which runs a cell needs next. It writes nothing."""

    def __init__(self, key: str, cell: Cell, folder: SweepFolder) -> None:
        self.cell, self._folder = cell, folder
        self.record = folder.cell(key) or CellRecord(recipe=cell.recipe())
        self._first, self._config = cell.space.first, cell.space.first.with_values
        # Not from the cell's key, which depends on the test labels.
        seed = derive_seed("search", self._first.method.name, self._first.noise.rate)
        self._study = Study(cell.space.axes, cell.space.first_params, seed)
        self._length = self._study.length(cell.trials)
        self._certain = [self._config(point) for point in self._study.certain(cell.trials)]
        self._trials: list[Trial] = []
        self._asked: RunConfig | None = None
        self._jobs: dict[tuple[RunConfig, int], Job] = {}
        self._finished: set[str] = set()
        # Runs land at any moment, so within one `advance` the first answer on each must stand.
        self._exists = cache(self._is_trained)

    def advance(self) -> list[Job]:
        """Take in what has finished, and list what can start. An empty list means done."""
        self._update(error=None)
        self._exists = cache(self._is_trained)
        while len(self._trials) < self._length and self._score_next():
            pass
        jobs = [self._next_job(config, seed) for config, seed in self._known()]
        missing = [job for job in jobs if not self._exists(job)]
        if not missing:
            self._choose()
        return missing

    def fail(self, reason: str) -> None:
        """Record why the cell cannot finish. The next sweep tries it again."""
        self._update(error=reason)

    def planned_runs(self) -> list[PlannedRun]:
        """List the cell's runs. One that depends on a score is taken to cost as the others do."""
        known, (search_seed, *other_seeds) = self._known(), self.cell.seeds
        tried = [config for config, seed in known if seed == search_seed]
        open_seeds = other_seeds if self._winner() is None else []
        seeds = {seed for config, seed in known if config.method.needs_warm_up}
        warm_ups = [(self._first.warm_up, seed) for seed in {*seeds, *open_seeds} if seeds]
        runs = [self._planned(*each) for each in [*known, *warm_ups]]
        typical = Cost.mean([cost_of(config, self.cell.corpus) for config in tried])
        later = range(len(tried), self._length)
        runs += [PlannedRun((self, "trial", index), typical, in_turn=True) for index in later]
        return runs + [PlannedRun((self, "seed", seed), typical) for seed in open_seeds]

    def contenders(self) -> set[str]:
        """Return the keys of the runs that have won or still may, whose weights must be kept."""
        # While the search lasts even a warm-up may win, as a trial that comes to the same run.
        searching = len(self._trials) < self._length
        kind, lost = type(self._first.method), {trial.training for trial in self._trials}
        jobs = self._jobs.items()
        keys = {job.key for (config, _), job in jobs if searching or type(config.method) is kind}
        return (keys - lost) | self.record.winners

    def _known(self) -> list[tuple[RunConfig, int]]:
        """List the runs that the cell is sure to need, as configurations and seeds."""
        winner, (search_seed, *other_seeds) = self._winner(), self.cell.seeds
        configs = [self._config(trial.params) for trial in self._trials]
        configs += [self._asked, *self._certain] if self._asked else []
        others = [(winner, seed) for seed in other_seeds] if winner else []
        return [(config, search_seed) for config in dict.fromkeys(configs)] + others

    def _winner(self) -> RunConfig | None:
        """Return the best trial once the search is over, or at once if it has a single trial."""
        if len(self._trials) < self._length:
            return self._certain[0] if self._length == 1 else None
        best = first_best([trial.dev_accuracy for trial in self._trials])
        if best is None:
            raise LnrcError("Every trial diverged. Lower learning_rate.")
        return self._config(self._trials[best].params)

    def _score_next(self) -> bool:
        """Tell the study the score of its next point, if that has been trained."""
        if self._asked is None:
            recorded = self.record.trials[len(self._trials) :]
            self._asked = self._config(self._study.ask(recorded[0].params if recorded else None))
        job = self._next_job(self._asked, self.cell.seeds[0])
        if (run := self._folder.run(job.key) if self._exists(job) else None) is None:
            return False
        self._study.tell(run.dev_accuracy)
        params, self._asked = recipe_values(self._asked.method), None
        self._trials.append(Trial(params=params, training=job.key, dev_accuracy=run.dev_accuracy))
        if self.record.trials[: len(self._trials)] != self._trials:
            self._update(trials=list(self._trials))
        return True

    def _choose(self) -> None:
        winner = self._winner()
        assert winner is not None
        keys = [self._jobs[winner, seed].key for seed in self.cell.seeds]
        for seed, key in zip(self.cell.seeds, keys, strict=True):
            if (run := self._folder.run(key)) is None or run.diverged:
                raise LnrcError(f"The training of seed {seed} diverged. Lower learning_rate.")
        if self.record.choice and self.record.choice.trainings[: len(keys)] == keys:
            keys = self.record.choice.trainings
        params = recipe_values(winner.method)
        self._update(choice=Choice(trials=self.cell.trials, params=params, trainings=keys))

    def _next_job(self, config: RunConfig, seed: int) -> Job:
        """Return a run's own job or, while its warm-up has not finished, that one's."""
        if (config, seed) not in self._jobs:
            needs_one = config.method.needs_warm_up
            warm_up = self._next_job(self._first.warm_up, seed) if needs_one else None
            if warm_up and not self._exists(warm_up):
                return warm_up
            self._jobs[config, seed] = make_job(self.cell, config, seed, warm_up, self._folder)
        return self._jobs[config, seed]

    def _planned(self, config: RunConfig, seed: int) -> PlannedRun:
        self._next_job(config, seed)
        if job := self._jobs.get((config, seed)):
            return PlannedRun(job.key, job.cost, self._exists(job), job.is_warm_up)
        corpus = self.cell.corpus
        return PlannedRun((corpus.digest, config, seed), cost_of(config, corpus))

    def _is_trained(self, job: Job) -> bool:
        if job.key not in self._finished and self._folder.run(job.key):
            self._finished.add(job.key)
        return job.key in self._finished

    def _update(self, **changes: object) -> None:
        self.record = self.record.model_copy(update=changes)
