"""A cell's progress: its search on the first seed, then its winner on every seed."""

from optuna.storages import BaseStorage

from lnrc.errors import LnrcError
from lnrc.keys import derive_seed
from lnrc.methods.base import Method
from lnrc.methods.standard import Standard
from lnrc.search.job import Job
from lnrc.search.plan import Cell, Plan
from lnrc.search.study import Study
from lnrc.settings import Params
from lnrc.store.folder import SweepFolder
from lnrc.store.records import CellRecord, Choice, Trial, first_best
from lnrc.training.training import Training


class CellRun:
    """Works out from the folder alone which trainings a cell needs next."""

    def __init__(self, key: str, plan: Plan, folder: SweepFolder, storage: BaseStorage) -> None:
        self.cell: Cell = plan.cells[key]
        self._key, self._folder = key, folder
        self._budget, self._seeds = plan.manifest.trials, plan.manifest.seeds
        self._record = folder.cell(key) or CellRecord(recipe=self.cell.recipe())
        place, search = self.cell.place, self.cell.search
        self._study = Study(
            f"{place.dataset} noise={place.noise_rate:g} {place.method} {key[:6]}",
            storage,
            search.axes,
            search.first,
            # Not from the cell's key, which depends on the test labels.
            seed=derive_seed(
                "search", search.kind.name, place.noise_rate, len(self.cell.corpus.train)
            ),
        )
        self._trials: list[Trial] = []
        self._asked: Params | None = None
        self._jobs: dict[tuple[Method, int], Job] = {}
        self._trainings_left = 0

    @property
    def work_left(self) -> float:
        """Estimate the work that remains, as if no training were shared with another cell."""
        return self._trainings_left * self._work(self.cell.search.method(self._asked or {}))

    def advance(self) -> list[Job]:
        """Take in what has finished, and list what can start. An empty list means done."""
        self._save(error=None)
        while self._asked is not None or self._ask():
            assert self._asked is not None
            if job := self._score(self._asked):
                if self._searching_ends_here() and not self._trials:
                    # A single trial is bound to win, so its other seeds need not wait.
                    return self._missing_seeds(self._asked)
                self._trainings_left = self._seeds + (self._budget - len(self._trials) - 1)
                return [job]
        best = first_best([trial.dev_accuracy for trial in self._trials])
        if best is None:
            raise LnrcError("Every trial diverged. Lower learning_rate.")
        params = self._trials[best].params
        jobs = self._missing_seeds(params)
        if not jobs:
            self._choose(params)
        return jobs

    def fail(self, reason: str) -> None:
        """Record why the cell cannot finish. The next sweep tries it again."""
        self._trainings_left = 0
        self._save(error=reason)

    def _searching_ends_here(self) -> bool:
        asked = len(self._trials) + (self._asked is not None)
        return asked >= self._budget or self._study.exhausted

    def _ask(self) -> bool:
        if self._searching_ends_here():
            return False
        recorded = self._record.trials[len(self._trials) :]
        point = self._study.ask(recorded[0].params if recorded else None)
        self._asked = self.cell.search.method(point).model_dump()
        return True

    def _score(self, params: Params) -> Job | None:
        """Tell the study the score of its latest point, or return the job that is in the way."""
        job = self._next_job(self.cell.search.method(params), seed=0)
        record = self._folder.training(job.key)
        if record is None:
            return job
        self._study.tell(record.dev_accuracy)
        self._trials.append(
            Trial(params=params, training=job.key, dev_accuracy=record.dev_accuracy)
        )
        self._asked = None
        if self._record.trials[: len(self._trials)] != self._trials:
            self._save(trials=list(self._trials))
        return None

    def _missing_seeds(self, params: Params) -> list[Job]:
        method = self.cell.search.method(params)
        jobs = [self._next_job(method, seed) for seed in range(self._seeds)]
        missing = [job for job in jobs if self._folder.training(job.key) is None]
        self._trainings_left = len(missing)
        return missing

    def _choose(self, params: Params) -> None:
        method = self.cell.search.method(params)
        keys = [self._next_job(method, seed).key for seed in range(self._seeds)]
        for seed, key in enumerate(keys):
            record = self._folder.training(key)
            if record is None or record.test is None:
                raise LnrcError(f"The training of seed {seed} diverged. Lower learning_rate.")
        self._save(choice=Choice(trials=self._budget, params=params, trainings=keys))

    def _next_job(self, method: Method, seed: int) -> Job:
        """Give a method's own job or, while that has not run, its warm-up's."""
        if (method, seed) not in self._jobs:
            warm_up = self._next_job(Standard(), seed) if method.needs_warm_up else None
            if warm_up and self._folder.training(warm_up.key) is None:
                return warm_up
            self._jobs[method, seed] = self._job(method, seed, warm_up.key if warm_up else None)
        return self._jobs[method, seed]

    def _job(self, method: Method, seed: int, warm_up: str | None) -> Job:
        cell = self.cell
        table = self._folder.loss_table(warm_up) if warm_up else None
        training = Training(cell.corpus, cell.conditions, method, seed, table)
        label = cell.place.method
        if is_warm_up := training.is_warm_up:
            method, label, warm_up = Standard(), Standard.name, None
        return Job(
            key=training.key,
            dataset=cell.place.dataset,
            corpus=cell.corpus.digest,
            conditions=cell.conditions,
            method=method,
            seed=seed,
            warm_up=warm_up,
            is_warm_up=is_warm_up,
            label=label,
            examples=sum(stage["examples"] for stage in training.recipe["stages"]),
            work=self._work(method),
        )

    def _work(self, method: Method) -> float:
        return method.cost() * self.cell.conditions.protocol.epochs * len(self.cell.corpus.train)

    def _save(self, **changes: object) -> None:
        record = self._record.model_copy(update=changes)
        if record != self._record:
            self._folder.save_cell(self._key, record)
            self._record = record
