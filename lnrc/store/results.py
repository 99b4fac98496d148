"""Reading a sweep's results: for each cell, the winner's runs, or why there are none."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from lnrc.config.settings import Params
from lnrc.store.cells import CellRecord, Trial, rank_trials
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Manifest, RunRecord, TableCell
from lnrc.utils.errors import DamagedRecordError
from lnrc.utils.metrics import METRICS, Scores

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
    best: float | None
    """The metric on dev, as the selection rule has it."""
    params: Params
    """The best trial's values of what is searched."""

    @classmethod
    def of(cls, result: Result, running: int) -> Self:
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
            results.append(_read_result(folder, manifest, place))
        except DamagedRecordError as error:
            # Reports travel, so they name a file by its place in the folder.
            results.append(Result(place, "failed", str(error).replace(f"{folder.root}/", "")))
    if tested is None:
        return results
    cells = [cell for place in manifest.places if (cell := _sound_cell(folder, place))]
    return [_for_tests(each, folder, manifest, cells, tested) for each in results]


def read_status(folder: SweepFolder) -> Status:
    """Count the cells and figure points by their state."""
    results = read_results(folder)
    counted = [result for result in results if result.state != "skipped"]
    cells = [result.state for result in counted if not result.place.varies]
    points = [result.state for result in counted if result.place.varies]
    running = folder.running()
    return Status(
        cells_done=cells.count("done"),
        cells_failed=cells.count("failed"),
        cells_total=len(cells),
        points_done=points.count("done"),
        points_failed=points.count("failed"),
        points_total=len(points),
        trainings=folder.count_runs(),
        failures={r.place.name: r.reason for r in results if r.state == "failed"},
        cells=[CellStatus.of(each, running.get(str(each.place.cell), 0)) for each in counted],
        failed_trials=[
            FailedTrial(each.place.name, number, each.searched_values(trial.params), trial.error)
            for each in counted
            for number, trial in enumerate(each.trials)
            if trial.error
        ],
    )


def _read_result(folder: SweepFolder, manifest: Manifest, place: TableCell) -> Result:
    if place.cell is None:
        return Result(place, "skipped", "The paper does not run this method without noise.")
    reason = "Not finished. Run the sweep again to carry on."
    pending = Result(place, "pending", reason, metric=manifest.search.metric)
    if (record := folder.cell(place.cell)) is None:
        return pending
    begun = record.timed_out.trials if record.timed_out else manifest.trials
    pending = replace(
        pending,
        trials=[_with_costs(trial, folder) for trial in record.trials[:begun]],
        searched=list(record.recipe["space"]),
        timed_out=record.timed_out is not None,
    )
    if record.error:
        return replace(pending, state="failed", reason=record.error)
    if (choice := record.choice) and choice.trials == manifest.trials:
        keys = [choice.trainings[seed] for seed in manifest.seeds if seed in choice.trainings]
        runs = [_with_all_metrics(run, key, folder) for key in keys if (run := folder.run(key))]
        if len(runs) == len(manifest.seeds):
            return replace(pending, state="done", reason="", params=choice.params, runs=runs)
    return pending


def _sound_cell(folder: SweepFolder, place: TableCell) -> CellRecord | None:
    with suppress(DamagedRecordError):
        return folder.cell(place.cell) if place.cell else None
    return None


def _for_tests(
    result: Result, folder: SweepFolder, manifest: Manifest, cells: list[CellRecord], metric: str
) -> Result:
    """Add a finished cell's warm-ups, its default's runs, and what a paired test needs of each."""

    def runs(keys: Iterable[str]) -> list[RunRecord]:
        with suppress(DamagedRecordError):
            found = (folder.run(key) for key in dict.fromkeys(keys))
            return [folder.with_test_blocks(run, [metric]) for run in found if run and run.test]
        return []

    if result.state != "done" or (record := _sound_cell(folder, result.place)) is None:
        return result
    default: list[str] = []
    if result.trials and result.trials[0].params != result.params:
        with suppress(DamagedRecordError):
            for key in result.trials[0].trainings[:1]:
                default = folder.on_other_seeds(key, manifest.seeds)
                # Another row, such as an untuned one, may have trained the default on every seed.
                chosen = (cell.choice.trainings.values() for cell in cells if cell.choice)
                default += next(([*keys] for keys in chosen if key in keys), [])
    searched = manifest.search.trial_seeds(manifest.seeds)
    return replace(
        result,
        runs=[folder.with_test_blocks(run, [metric]) for run in result.runs],
        default_runs=[run for run in runs(default) if run.recipe["seed"] not in searched],
        warm_ups=runs(key for seed, key in record.warm_ups.items() if seed in manifest.seeds),
    )


def _with_costs(trial: Trial, folder: SweepFolder) -> Trial:
    """Add from a trial's run what the first release left out of the trial."""
    run = folder.run(trial.trainings[0]) if trial.epochs is None and trial.trainings else None
    if run is None or trial.state == "running":
        return trial
    costs = {"epochs": len(run.epochs), "examples_seen": run.examples_seen, "seconds": run.seconds}
    return trial.model_copy(update=costs)


def _with_all_metrics(run: RunRecord, key: str, folder: SweepFolder) -> RunRecord:
    """Add from a run's predictions the metrics that its release did not record."""
    if run.test is None or run.test.keys() >= METRICS.keys():
        return run
    return run.model_copy(update={"test": folder.test_scores(key) | run.test})
