"""One cell's search: suggesting its trials, pruning them, and taking the winner to every seed.

Which scores a suggestion sees is fixed by its number, and never by what happens to have finished.
So the trials are the same with any number of workers, and after any interruption.
"""

from collections.abc import Container, Mapping
from dataclasses import replace
from itertools import takewhile

from lnrc.search import halving
from lnrc.search.cell_runs import CellRuns
from lnrc.search.job import Job
from lnrc.search.plan import Cell
from lnrc.search.study import BLIND, Study
from lnrc.store.cells import CellRecord, Choice, TimedOut, Trial, best_trial
from lnrc.store.folder import SweepFolder
from lnrc.training.run import RunConfig
from lnrc.utils.digests import derive_seed
from lnrc.utils.errors import LnrcError
from lnrc.utils.metrics import METRICS


class CellSearch:
    """Works out from the folder alone which runs a cell needs next. It writes nothing."""

    def __init__(
        self, key: str, cell: Cell, folder: SweepFolder, errors: Mapping[str, str]
    ) -> None:
        """`errors` has the cause for each job of the sweep that has failed, by its key."""
        self.key, self.cell, self.folder, space = key, cell, folder, cell.space
        self.record = folder.cell(key) or CellRecord(recipe=cell.recipe())
        inherited = {name: space.base.value(name) for name in space.inherited}
        if inherited and inherited != self.record.inherited:
            self.record = CellRecord(recipe=self.record.recipe, inherited=inherited)
        self.runs = CellRuns(cell, folder, errors)
        self._search, self._seeds = cell.search, cell.trial_seeds
        # Not from the cell's key, which depends on the test labels.
        seed = derive_seed("search", space.first.method.name, space.first.noise.rate)
        self._study = Study(space.axes, space.start_points(cell.search.start), seed, cell.search)
        self.length = self._study.length(cell.trials)
        """The most trials that the search can come to."""
        self.trials: list[Trial] = []
        self._suggested: list[RunConfig] = []
        self._halves = cell.search.pruner == "halving"
        self._batch = cell.search.parallel or halving.BATCH
        ahead = [] if self._halves else self._study.points_needing_no_score(cell.trials)
        self._score_free = [space.base.with_values(point) for point in ahead]
        stop = self.record.timed_out
        if stop and (stop.seconds, stop.budget) == (cell.search.timeout, cell.trials):
            self.length = min(self.length, stop.trials)
        elif stop:
            self._update(timed_out=None, choice=None)
        self.kept_seeds: list[int] = []
        """Seeds on which the record's winner is taken as it is, without working out its runs."""
        if not self.record.error and (won := self.record.runs_after(cell.trials)):
            self._take_over_if_kept(won)

    def _take_over_if_kept(self, won: dict[int, str]) -> None:
        """Trust a finished search's record where the folder lacks its runs, as a kept copy does."""
        trials, folder = self.record.trials[: self.length], self.folder
        has_runs = all(folder.progress(key).epochs for trial in trials for key in trial.trainings)
        if not (has_runs and all(map(folder.has_arrays, self.record.warm_ups.values()))):
            self.trials, self.length, self._score_free = trials, len(trials), []
            self._suggested = [self.cell.space.base.with_values(each.params) for each in trials]
            self.kept_seeds = [seed for seed, key in won.items() if folder.has_run(key)]

    @property
    def seeds(self) -> list[int]:
        """The seeds whose runs of the winner are to be found or trained."""
        return [seed for seed in self.cell.seeds if seed not in self.kept_seeds]

    @property
    def default_seeds(self) -> list[int]:
        """The seeds on which the first trial is trained only to be compared with the winner."""
        first, has_diverged = self.cell.space.first, self.trials and self.trials[0].error
        if not self._search.test_default or has_diverged or self.winner == first:
            return []
        return [seed for seed in self.seeds if seed not in self._seeds]

    @property
    def configs(self) -> list[RunConfig]:
        """Each trial's configuration, and then those that are sure to be suggested."""
        suggested = set(self._suggested)
        ahead = dict.fromkeys(each for each in self._score_free if each not in suggested)
        return [*self._suggested, *ahead][: self.length] or [self.cell.space.first]

    @property
    def has_sequential_trials(self) -> bool:
        """Whether trials are held back that `search.parallel` would let start."""
        is_serial = self._search.parallel is None and not self._halves
        return is_serial and len(self.configs) < self.length

    @property
    def winner(self) -> RunConfig | None:
        """The best trial once the search is over, or at once if it has a single trial."""
        if not self._is_over():
            return self.cell.space.first if self.length == 1 else None
        best = best_trial(self.trials, self._search.metric)
        return self.cell.space.base.with_values(best.params) if best else None

    def advance(self) -> list[Job]:
        """Take in what has finished, and list what can start. An empty list means done."""
        self._update(error=None)
        jobs, seeds = self._advance_trials(), self.seeds
        self._record_trials()
        if not jobs and (fault := self._fault()):
            raise LnrcError(fault)
        if (winner := self.winner) is None or self.runs.error(winner, seeds):
            return jobs
        jobs += self.runs.missing(winner, seeds)
        if not self.runs.error(first := self.cell.space.first, self.default_seeds):
            jobs += self.runs.missing(first, self.default_seeds)
        return jobs or self._choose(winner)

    def time_out(self, running: Container[str]) -> None:
        """Start no further trial. Those that have begun are seen through, as is the default."""
        begun = (
            number
            for number, config in enumerate(self.configs)
            for seed in self._seeds
            if (job := self.runs.job(config, seed))
            if job.key in running or self.folder.progress(job.key).epochs
        )
        count = 1 + max(begun, default=0)
        if self._search.timeout and count < self.length:
            self.length = count
            del self.trials[count:], self._suggested[count:]
            stop = TimedOut(seconds=self._search.timeout, budget=self.cell.trials, trials=count)
            self._update(timed_out=stop, choice=None)

    def fail(self, reason: str) -> None:
        """Record why the cell cannot finish. The next sweep tries it again."""
        self._update(error=self._without_root(reason))

    def runs_that_may_win(self) -> set[str]:
        """Return the keys of the runs that have won or still may, whose weights must be kept."""
        # While the search lasts even a warm-up may win, as a trial that comes to the same run.
        winner = self.winner if self._is_over() and not self.record.error else None
        keys = {job.key for (config, _), job in self.runs.jobs.items() if winner in (None, config)}
        leader = best_trial(self.trials, self._search.metric)
        lost = {key for trial in self.trials for key in trial.trainings}
        return (keys if winner else keys - lost).union(
            self.record.winners, leader.trainings if leader else ()
        )

    def _advance_trials(self) -> list[Job]:
        """Score what has been trained, suggest all that can be, and list what is missing."""
        while True:
            while self._can_suggest():
                self._suggest()
            waiting = self._run_rungs() if self._halves else self._run_whole()
            if not self._open() and len(self.trials) > self._last_allowed():
                self.length = len(self.trials)
            if not self._can_suggest():
                break
        # Under a time limit, all cells take their trials in step.
        return [
            replace(job, rank=number if self._search.timeout else 0)
            for number, jobs in list(waiting.items())[: self._search.parallel]
            for job in jobs
        ]

    def _open(self) -> list[int]:
        return [number for number, trial in enumerate(self.trials) if trial.state == "running"]

    def _is_over(self) -> bool:
        return len(self.trials) == self.length and not self._open()

    def _last_allowed(self) -> int:
        """Return the last trial that `search.patience` is sure to allow, by the scores so far.

        Halving compares a whole batch, so under it a batch that may begin is seen through.
        """
        if self._search.patience is None:
            return self.length
        ended = takewhile(lambda trial: trial.state != "running", self.trials)
        values = [trial.value if trial.state == "complete" else None for trial in ended]
        last_gain = METRICS[self._search.metric].best(values) or 0
        last = max(last_gain + self._search.patience, len(self._study.starts) - 1)
        return last - last % self._batch + self._batch - 1 if self._halves else last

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
        needed = self.trials[: self._trials_visible_to(number)]
        is_allowed = number < self.length and number <= self._last_allowed()
        return is_allowed and all(trial.state != "running" for trial in needed)

    def _suggest(self) -> None:
        number, space = len(self.trials), self.cell.space
        told = self._trials_visible_to(number - 1) if number else 0
        for earlier in range(told, self._trials_visible_to(number)):
            self._study.tell(earlier, self.trials[earlier].value, self.trials[earlier].pruned_at)
        recorded = self.record.trials[number].params if number < len(self.record.trials) else None
        self._suggested.append(space.base.with_values(self._study.ask(recorded)))
        self.trials.append(Trial(params=space.params_of(self._suggested[-1]), state="running"))

    def _run_whole(self) -> dict[int, list[Job]]:
        """End each trial whose runs have finished. Returns the jobs of the others."""
        needs = self._needs([*self._open(), *range(len(self.trials), len(self.configs))], share=1)
        for number in self._open():
            if not needs[number]:
                self.trials[number] = self.runs.score(self._suggested[number], share=1)
        return {number: jobs for number, jobs in needs.items() if jobs}

    def _run_rungs(self) -> dict[int, list[Job]]:
        """Take the latest batch as far through its rungs as its runs allow."""
        alive = list(range(self._trials_visible_to(len(self.trials) - 1), len(self.trials)))
        for share in halving.RUNGS if self._open() else ():
            if len(needs := self._needs(alive, share)) < 2:
                break
            if waiting := {number: jobs for number, jobs in needs.items() if jobs}:
                return waiting
            scored = {number: self.runs.score(self._suggested[number], share) for number in needs}
            alive = halving.survivors(scored, self._search.metric)
            for number in scored.keys() - alive:
                self.trials[number] = scored[number]
            for number in set(alive).intersection(self._open()):
                so_far = {"value": scored[number].value}
                self.trials[number] = self.trials[number].model_copy(update=so_far)
        return self._run_whole()

    def _needs(self, numbers: list[int], share: float) -> dict[int, list[Job]]:
        """List the jobs that bring each trial to a share of its length, or end it as failed."""
        needs, configs = {}, self.configs
        for number in numbers:
            if not (error := self.runs.error(configs[number], self._seeds, share)):
                needs[number] = self.runs.missing(configs[number], self._seeds, share)
            elif number < len(self.trials):
                params = self.trials[number].params
                self.trials[number] = Trial(params=params, state="failed", error=error)
        return needs

    def _fault(self) -> str | None:
        """Say why a cell with no trial left to train cannot finish, if it cannot."""
        if failed := [n for n, trial in enumerate(self.trials) if trial.state == "failed"]:
            numbers = f"trial{'s' if len(failed) > 1 else ''} {', '.join(map(str, failed))}"
            opening = f"Its search is incomplete: {numbers} failed. " if self.trials[1:] else ""
            return f"{opening}{self.trials[failed[0]].error}"
        if (winner := self.winner) is None:
            return "Every trial diverged. Lower learning_rate."
        return self.runs.error(winner, self.seeds)

    def _choose(self, winner: RunConfig) -> list[Job]:
        """Record the winner. Returns its runs that lost their weights under another spec."""
        jobs = [self.runs.jobs[winner, seed] for seed in self.seeds]
        for job in jobs:
            if (run := self.folder.run(job.key)) is None or run.diverged:
                raise LnrcError(f"The training of seed {job.seed} diverged. Lower learning_rate.")
        keys = {job.seed: job.key for job in jobs}
        tested = (self.runs.job(self.cell.space.first, seed) for seed in self.default_seeds)
        defaults = {job.seed: job.key for job in tested if job}
        params, earlier = self.cell.space.params_of(winner), self.record.choice
        choice = Choice(trials=self.cell.trials, params=params, trainings=keys, defaults=defaults)
        if earlier and earlier.params == params:
            choice = choice.with_seeds_of(earlier)
        self._record_trials()
        self._update(choice=choice)
        return [replace(j, for_weights=True) for j in jobs if self.folder.has_lost_weights(j.key)]

    def _record_trials(self) -> None:
        jobs = self.runs.jobs.values()
        trials = [
            t.model_copy(update={"error": self._without_root(t.error)}) if t.error else t
            for t in self.trials
        ]
        self._update(
            trials=[*trials, *self.record.trials[len(self.trials) :]],
            warm_ups=self.record.warm_ups | {job.seed: job.warm_up for job in jobs if job.warm_up},
        )

    def _without_root(self, message: str) -> str:
        """Name files by their place in the folder, since records travel."""
        return message.replace(f"{self.folder.root}/", "")

    def _update(self, **changes: object) -> None:
        self.record = self.record.model_copy(update=changes)
