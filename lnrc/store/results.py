"""Reading a sweep's results: for each cell, the winner's runs, or why there are none."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from lnrc.config.settings import Params
from lnrc.store.cells import CellRecord, Trial, rank_trials
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Manifest, RunRecord, TableCell
from lnrc.utils.errors import DamagedRecordError
from lnrc.utils.metrics import Scores

State = Literal["done", "failed", "pending", "skipped"]


@dataclass(frozen=True)
class Result:
    """One cell. If it is done it has a run for each seed, and otherwise a reason."""

    place: TableCell
    state: State
    reason: str = ""
    params: Params = field(default_factory=dict)
    trials: list[Trial] = field(default_factory=list)
    """The trials that have been suggested, also while the cell is not done."""
    runs: list[RunRecord] = field(default_factory=list)
    searched: list[str] = field(default_factory=list)
    """The keys of the cell's space."""
    timed_out: bool = False
    metric: str = "accuracy"
    """What chose its epochs and its winner."""
    default_runs: list[RunRecord] = field(default_factory=list)
    """The first trial's runs, if another has won, on seeds that the search did not choose on."""
    warm_ups: list[RunRecord] = field(default_factory=list)
    """The runs whose loss tables its trials read."""
    record: CellRecord | None = None
    """What the folder holds of the cell, once it has begun."""

    @property
    def shown_state(self) -> str:
        """The state, or `incomplete` for a failed cell in which some trial has a score."""
        has_score = any(trial.state == "complete" for trial in self.trials)
        has_failure = any(trial.state == "failed" for trial in self.trials)
        return "incomplete" if self.state == "failed" and has_score and has_failure else self.state

    def searched_values(self, params: Params) -> Params:
        """Pick what is searched from a trial's parameters. A conditional one may be absent."""
        return {name: params[name] for name in self.searched if name in params}

    @property
    def scores(self) -> list[Scores]:
        """The test scores, by seed."""
        return [run.test for run in self.runs if run.test]

    @property
    def accuracies(self) -> list[float]:
        """The test accuracies in percent, by seed."""
        return [100 * scores["accuracy"] for scores in self.scores]


@dataclass(frozen=True)
class CellStatus:
    """A cell's trials by their state, and the best of them so far."""

    name: str
    state: str
    done: int
    pruned: int
    failed: int
    running: int
    """Its runs that a worker has now, be they trials, warm-ups or the winner's seeds."""
    metric: str
    selection: str
    best: float | None
    """The metric on dev. Under the `selection` rule `posterior`, an estimate of the true one."""
    params: Params
    """The best trial's values of what is searched."""

    @classmethod
    def of(cls, result: Result, running: int, selection: str) -> Self:
        """Sum up a cell's trials."""
        trials, states = result.trials, Counter(trial.state for trial in result.trials)
        ranked = (trials[position] for position in rank_trials(trials, result.metric))
        leader = next((trial for trial in ranked if not trial.pruned_at), None)
        return cls(
            name=result.place.name,
            state="running" if running and result.state == "pending" else result.shown_state,
            done=states["complete"],
            failed=states["diverged"] + states["failed"],
            pruned=states["pruned"],
            running=running,
            metric=result.metric,
            selection=selection,
            best=leader.value if leader else None,
            params=result.searched_values(leader.params) if leader else {},
        )


@dataclass(frozen=True)
class FailedTrial:
    """A trial that raised an error, ran out of time or diverged."""

    cell: str
    trial: int
    params: Params
    cause: str


@dataclass(frozen=True)
class Status:
    """How far a sweep has come. Skipped cells are not counted, and figure points stand apart."""

    cells_done: int
    cells_failed: int
    cells_total: int
    points_done: int
    points_failed: int
    points_total: int
    trainings: int
    failures: dict[str, str]
    cells: list[CellStatus] = field(default_factory=list)
    """The cells of the tables, and then the figure points."""
    failed_trials: list[FailedTrial] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        """Whether every cell and every figure point is done."""
        return self.cells_done == self.cells_total and self.points_done == self.points_total


def read_results(
    folder: SweepFolder, manifest: Manifest | None = None, tested: str | None = None
) -> list[Result]:
    """Read the result of every cell of a manifest, or else of the folder's own, in its order.

    With `tested`, a metric, they also get all that a report needs to compare runs by it.
    """
    results, manifest = [], manifest or folder.manifest()
    for place in manifest.places:
        try:
            record = folder.cell(place.cell) if place.cell else None
            results.append(result_of(record, place, manifest, folder))
        except DamagedRecordError as error:
            # Reports travel, so they name a file by its place in the folder.
            results.append(Result(place, "failed", str(error).replace(f"{folder.root}/", "")))
    if tested is None:
        return results
    winners = [
        [*r.record.choice.trainings.values()] for r in results if r.record and r.record.choice
    ]
    return [_for_tests(each, folder, manifest, winners, tested) for each in results]


def read_status(folder: SweepFolder) -> Status:
    """Count the cells and figure points by their state."""
    results = read_results(folder)
    counted = [result for result in results if result.state != "skipped"]
    cells = [result.state for result in counted if not result.place.varies]
    points = [result.state for result in counted if result.place.varies]
    running, selection = folder.running(), folder.manifest().search.selection
    return Status(
        cells_done=cells.count("done"),
        cells_failed=cells.count("failed"),
        cells_total=len(cells),
        points_done=points.count("done"),
        points_failed=points.count("failed"),
        points_total=len(points),
        trainings=folder.count_runs(),
        failures={r.place.name: r.reason for r in results if r.state == "failed"},
        cells=[CellStatus.of(r, running.get(str(r.place.cell), 0), selection) for r in counted],
        failed_trials=[
            FailedTrial(each.place.name, number, each.searched_values(trial.params), trial.error)
            for each in counted
            for number, trial in enumerate(each.trials)
            if trial.error
        ],
    )


def result_of(
    record: CellRecord | None, place: TableCell, manifest: Manifest, folder: SweepFolder
) -> Result:
    """Return a cell's result from its record, with its runs from a folder."""
    if place.cell is None:
        return Result(place, "skipped", place.skipped)
    sweep, seeds = manifest.sweep_of(place), manifest.seeds_of(place)
    reason = "Not finished. Run the sweep again to carry on."
    pending = Result(place, "pending", reason, metric=sweep.search.metric, record=record)
    if record is None:
        return pending
    begun = record.timed_out.trials if record.timed_out else sweep.trials
    pending = replace(
        pending,
        trials=[_with_costs(trial, folder) for trial in record.trials[:begun]],
        searched=list(record.recipe["space"]),
        timed_out=record.timed_out is not None,
    )
    if record.error:
        return replace(pending, state="failed", reason=record.error)
    keys = [key for seed in seeds if (key := record.runs_after(sweep.trials).get(seed))]
    runs = [folder.with_all_metrics(run, key) for key in keys if (run := folder.run(key))]
    if record.choice is None or len(runs) < len(seeds):
        return pending
    warm_ups = _sound_runs(folder, (record.warm_ups[s] for s in seeds if s in record.warm_ups))
    params = record.choice.params
    return replace(pending, state="done", reason="", params=params, runs=runs, warm_ups=warm_ups)


def winning_values(results: list[Result], manifest: Manifest) -> dict[str, Any]:
    """Return what the finished searches have chosen, as the `winners` of a spec."""
    winners: dict[str, Any] = {}
    for each in results:
        if each.state == "done" and each.record and not (place := each.place).varies:
            searched = each.searched_values(each.params) if manifest.trials > 1 else {}
            if searched or each.record.inherited:
                column = winners.setdefault(place.dataset, {}).setdefault(place.noise.tag, {})
                column[place.method] = each.record.inherited | each.searched_values(each.params)
    return winners


def _sound_runs(folder: SweepFolder, keys: Iterable[str]) -> list[RunRecord]:
    """Read the runs that a report can do without: none, if one is damaged."""
    with suppress(DamagedRecordError):
        return [run for key in dict.fromkeys(keys) if (run := folder.run(key)) and run.test]
    return []


def _for_tests(
    result: Result, folder: SweepFolder, manifest: Manifest, winners: list[list[str]], metric: str
) -> Result:
    """Add a finished cell's runs of its default, and what a paired test needs of each run."""
    if result.state != "done" or not (result.record and result.record.choice):
        return result
    sweep, default = manifest.sweep_of(result.place), [*result.record.choice.defaults.values()]
    if result.trials and result.trials[0].params != result.params:
        with suppress(DamagedRecordError):
            for key in result.trials[0].trainings[:1]:
                default += folder.on_other_seeds(key, manifest.seeds_of(result.place))
                # Another row, such as an untuned one, may have trained the default on every seed.
                default += next((keys for keys in winners if key in keys), [])
    searched = sweep.search.trial_seeds(sweep.seeds)
    unseen = [run for run in _sound_runs(folder, default) if run.recipe["seed"] not in searched]
    return replace(
        result,
        runs=[folder.with_test_blocks(run, [metric]) for run in result.runs],
        default_runs=[folder.with_test_blocks(run, [metric]) for run in unseen],
    )


def _with_costs(trial: Trial, folder: SweepFolder) -> Trial:
    """Add from a trial's run what the first release left out of the trial."""
    run = folder.run(trial.trainings[0]) if trial.epochs is None and trial.trainings else None
    if run is None or trial.state == "running":
        return trial
    costs = {"epochs": len(run.epochs), "examples_seen": run.examples_seen, "seconds": run.seconds}
    return trial.model_copy(update=costs)
