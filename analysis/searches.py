"""What each search did: its progress, what its parameters mattered, and whether it gained."""

from dataclasses import dataclass
from itertools import accumulate

from lnrc.analysis.charts import Chart, Point, chart
from lnrc.analysis.statistics import ALPHA, compare_runs
from lnrc.analysis.view import View
from lnrc.config.settings import Params
from lnrc.search.importances import importances
from lnrc.store.cells import Trial, best_trial
from lnrc.store.results import Result
from lnrc.utils.metrics import METRICS

_FEWEST_FOR_IMPORTANCES = 6


@dataclass(frozen=True)
class Search:
    """One cell's part of the page."""

    name: str
    counts: str
    winner: Params
    verdict: str
    progress: Chart
    by_parameter: list[Chart]
    importances: dict[str, float]


def build_searches(view: View) -> list[Search]:
    """Describe each cell of the tables that has more than one scored trial."""
    scored = ((result, _scored(result)) for result in view.results if not result.place.varies)
    return [_describe(result, trials, view) for result, trials in scored if len(trials) > 1]


def _scored(result: Result) -> dict[int, Trial]:
    return {n: t for n, t in enumerate(result.trials) if t.state in ("complete", "pruned")}


def _describe(result: Result, trials: dict[int, Trial], view: View) -> Search:
    metric, leader = METRICS[result.metric], best_trial(result.trials, result.metric)
    scores = {number: metric.shown(trial.value or 0) for number, trial in trials.items()}

    def points(name: str | None) -> list[Point]:
        return [
            Point(
                trial.params[name] if name else number,
                scores[number],
                "winner" if trial is leader else trial.state,
                f"Trial {number}: {metric.format(scores[number])}",
            )
            for number, trial in trials.items()
            if name is None or name in trial.params
        ]

    complete = [number for number, trial in trials.items() if trial.state == "complete"]
    best = accumulate((scores[number] for number in complete), min if metric.is_loss else max)
    found = {}
    common = [name for name in result.searched if len(points(name)) == len(trials)]
    if len(trials) >= _FEWEST_FOR_IMPORTANCES and len(common) > 1:
        tried = [{name: each.params[name] for name in common} for each in trials.values()]
        found = importances(tried, [-each if metric.is_loss else each for each in scores.values()])
    pruned = len(trials) - len(complete)
    return Search(
        name=result.place.name,
        counts=f"{len(result.trials)} trials" + (f", {pruned} pruned" if pruned else ""),
        winner=result.searched_values(leader.params) if leader else {},
        verdict=_verdict(result, view),
        progress=chart("Trial", points(None), list(zip(complete, best, strict=True))),
        by_parameter=[chart(name, points(name)) for name in result.searched if points(name)],
        importances=found,
    )


def _verdict(result: Result, view: View) -> str:
    if result.state != "done":
        return "The search is not finished."
    if result.trials[0].params == result.params:
        return "The default won."
    pairs = view.manifest.datasets[result.place.dataset].test_pairs
    sides = result.runs, result.default_runs
    if (gain := compare_runs(*sides, pairs)) is None:
        return (
            "The winner and the default share under two seeds, so they are not compared. "
            "search.seeds=3 scores every trial on three."
        )
    told = "beats" if gain.mean > 0 else "loses to"
    winner, default = ({run.recipe["seed"] for run in runs} for runs in sides)
    seeds = len(winner & default)
    return (
        f"The winner {told if gain.p < ALPHA else 'cannot be told from'} the default: "
        f"{gain.mean:+.2f} points of test accuracy ({gain.low:+.2f} to {gain.high:+.2f}), "
        f"on {seeds} seeds."
    )
