"""A cell's progress: its search on the first seed, then its winner on every seed."""

from collections.abc import Hashable
from functools import cache
from typing import NamedTuple

from lnrc.errors import LnrcError
from lnrc.keys import derive_seed
from lnrc.methods.base import Method
from lnrc.methods.standard import Standard
from lnrc.search.job import Job, make_job
from lnrc.search.plan import Plan
from lnrc.search.study import Study
from lnrc.search.work import Work, work_of
from lnrc.store.folder import SweepFolder
from lnrc.store.records import CellRecord, Choice, Trial, first_best


class Need(NamedTuple):
    """A training that a cell needs. Those that are the same have the same identity."""

    identity: Hashable
    work: Work
    cached: bool = False
    is_warm_up: bool = False
    in_turn: bool = False
    """Whether it must wait for the score of the trial before it."""


class CellRun:
    """Works out from the folder alone which trainings a cell needs next. It writes nothing."""

    def __init__(self, key: str, plan: Plan, folder: SweepFolder) -> None:
        self.cell = cell = plan.cells[key]
        self.record = folder.cell(key) or CellRecord(recipe=cell.recipe())
        self._folder, self._seeds, self._budget = folder, plan.manifest.seeds, plan.manifest.trials
        # Not from the cell's key, which depends on the test labels.
        seed = derive_seed("search", cell.search.kind.name, cell.place.noise.rate)
        self._study = Study(cell.search.axes, cell.search.first, seed)
        self._length = self._study.length(self._budget)
        self._certain = [cell.search.method(point) for point in self._study.certain(self._budget)]
        self._trials: list[Trial] = []
        self._asked: Method | None = None
        self._jobs: dict[tuple[Method, int], Job] = {}
        self._finished: set[str] = set()
        # Trainings land at any moment, so within one `advance` the first answer on each must stand.
        self._exists = cache(self._is_trained)

    def advance(self) -> list[Job]:
        """Take in what has finished, and list what can start. An empty list means done."""
        self._update(error=None)
        self._exists = cache(self._is_trained)
        while len(self._trials) < self._length and self._score_next():
            pass
        jobs = [self._next_job(method, seed) for method, seed in self._known()]
        missing = [job for job in jobs if not self._exists(job)]
        if not missing:
            self._choose()
        return missing

    def fail(self, reason: str) -> None:
        """Record why the cell cannot finish. The next sweep tries it again."""
        self._update(error=reason)

    def needs(self) -> list[Need]:
        """List the cell's trainings. One that depends on a score is taken to be like the others."""
        known = self._known()
        tried = [method for method, seed in known if seed == 0]
        open_seeds = range(1, self._seeds) if self._winner() is None else ()
        warm_ups = {seed for method, seed in known if method.needs_warm_up}
        warm_ups.update(open_seeds if warm_ups else ())
        needs = [self._need(*each) for each in [*known, *((Standard(), s) for s in warm_ups)]]
        typical = Work.mean([self._work(method) for method in tried])
        later = range(len(tried), self._length)
        needs += [Need((self, "trial", index), typical, in_turn=True) for index in later]
        return needs + [Need((self, "seed", seed), typical) for seed in open_seeds]

    def contenders(self) -> set[str]:
        """Name the trainings that have won, or still may."""
        searching = len(self._trials) < self._length
        # While the search lasts even a warm-up may win, as a curriculum of one stage.
        open_to = (
            self._jobs
            if searching
            else [e for e in self._jobs if type(e[0]) is self.cell.search.kind]
        )
        lost = {trial.training for trial in self._trials}
        return ({self._jobs[each].key for each in open_to} - lost) | self.record.winners

    def _known(self) -> list[tuple[Method, int]]:
        """List the trainings that the cell is sure to need, as methods and seeds."""
        search, winner = self.cell.search, self._winner()
        methods = [search.method(trial.params) for trial in self._trials]
        methods += [self._asked, *self._certain] if self._asked else []
        others = [(winner, seed) for seed in range(1, self._seeds)] if winner else []
        return [(method, 0) for method in dict.fromkeys(methods)] + others

    def _winner(self) -> Method | None:
        """Give the best method once the search is over, or at once if it has a single trial."""
        if len(self._trials) < self._length:
            return self._certain[0] if self._length == 1 else None
        best = first_best([trial.dev_accuracy for trial in self._trials])
        if best is None:
            raise LnrcError("Every trial diverged. Lower learning_rate.")
        return self.cell.search.method(self._trials[best].params)

    def _score_next(self) -> bool:
        """Tell the study the score of its next point, if that has been trained."""
        if self._asked is None:
            recorded = self.record.trials[len(self._trials) :]
            point = self._study.ask(recorded[0].params if recorded else None)
            self._asked = self.cell.search.method(point)
        job = self._next_job(self._asked, seed=0)
        key, training = job.key, self._folder.training(job.key) if self._exists(job) else None
        if training is None:
            return False
        self._study.tell(training.dev_accuracy)
        params, self._asked = self._asked.model_dump(), None
        self._trials.append(Trial(params=params, training=key, dev_accuracy=training.dev_accuracy))
        if self.record.trials[: len(self._trials)] != self._trials:
            self._update(trials=list(self._trials))
        return True

    def _choose(self) -> None:
        winner = self._winner()
        assert winner is not None
        keys = [self._jobs[winner, seed].key for seed in range(self._seeds)]
        for seed, key in enumerate(keys):
            training = self._folder.training(key)
            if training is None or training.test is None:
                raise LnrcError(f"The training of seed {seed} diverged. Lower learning_rate.")
        if self.record.choice and self.record.choice.trainings[: len(keys)] == keys:
            keys = self.record.choice.trainings
        self._update(choice=Choice(trials=self._budget, params=winner.model_dump(), trainings=keys))

    def _next_job(self, method: Method, seed: int) -> Job:
        """Give a method's own job or, while that has not run, its warm-up's."""
        if (method, seed) not in self._jobs:
            warm_up = self._next_job(Standard(), seed) if method.needs_warm_up else None
            if warm_up and not self._exists(warm_up):
                return warm_up
            self._jobs[method, seed] = make_job(self.cell, method, seed, warm_up, self._folder)
        return self._jobs[method, seed]

    def _need(self, method: Method, seed: int) -> Need:
        self._next_job(method, seed)
        if job := self._jobs.get((method, seed)):
            return Need(job.key, job.work, self._exists(job), job.is_warm_up)
        cell = self.cell
        return Need((cell.corpus.digest, cell.conditions, method, seed), self._work(method))

    def _is_trained(self, job: Job) -> bool:
        if job.key not in self._finished and self._folder.training(job.key):
            self._finished.add(job.key)
        return job.key in self._finished

    def _work(self, method: Method) -> Work:
        return work_of(method, self.cell.corpus, self.cell.conditions.protocol)

    def _update(self, **changes: object) -> None:
        self.record = self.record.model_copy(update=changes)
