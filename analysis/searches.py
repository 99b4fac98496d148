"""What each search did: its progress, what its parameters mattered, and whether it gained."""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from lnrc.analysis.charts import Chart, Point, chart
from lnrc.analysis.statistics import ALPHA, compare_runs
from lnrc.analysis.view import View
from lnrc.config.settings import Params
from lnrc.search.importances import importances
from lnrc.store.cells import Trial, best_trial
from lnrc.store.results import Result
from lnrc.utils.metrics import METRICS, Metric

_FEWEST_FOR_IMPORTANCES = 6


@dataclass(frozen=True)
class Search:
    """One cell's part of the page."""

    name: str
    counts: str
    winner: Params
    outcome: str
    """The verdict in a few words, which searches can be counted by."""
    verdict: str
    columns: list[str]
    """What was searched."""
    trials: list[Trial]
    metric: Metric
    charts: list[Chart]
    importances: dict[str, float]


def build_searches(view: View) -> list[Search]:
    """Describe each cell of the tables that has more than one trial."""
    cells = (result for result in view.results if not result.place.varies)
    return [_describe(result, _scored(result), view) for result in cells if len(result.trials) > 1]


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
    states = Counter(trial.state for trial in result.trials if trial.state != "complete")
    score, (outcome, verdict) = f"Dev {metric.heading}", _verdict(result, view)
    steps = [*zip(complete, best, strict=True)]
    charts = [chart("Trial", score, points(None), steps)] if trials else []
    charts += [chart(name, score, points(name)) for name in result.searched if points(name)]
    return Search(
        name=result.place.name,
        counts=", ".join(
            [f"{len(result.trials)} trials", *(f"{n} {s}" for s, n in states.items())]
        ),
        winner=result.searched_values(leader.params) if leader else {},
        outcome=outcome,
        verdict=verdict,
        columns=result.searched,
        trials=result.trials,
        metric=metric,
        charts=charts,
        importances=found,
    )


def _verdict(result: Result, view: View) -> tuple[str, str]:
    """Compare the winner with the default, only on seeds that the search did not choose on."""
    if result.state != "done":
        return "It is too early to tell", "The search is not finished."
    if result.trials[0].params == result.params:
        return "The default won", "The default won, or the space's nearest point if it lacks that."
    pairs, metric = view.manifest.datasets[result.place.dataset].test_pairs, METRICS[view.metric]
    if (gain := compare_runs(result.runs, result.default_runs, pairs, view.metric)) is None:
        return "It is not known", (
            "Whether the winner beats the default is not known. That takes two seeds that the "
            "search did not choose on, for both: add a row that fixes the default's settings."
        )
    told = "beats" if (gain.mean > 0) != metric.is_loss else "loses to"
    outcome = f"The winner {told if gain.p < ALPHA else 'cannot be told from'} the default"
    own, default = ({r.recipe["seed"] for r in runs} for runs in (result.runs, result.default_runs))
    return outcome, (
        f"{outcome}: {gain.describe(metric)} in test {metric.title}, on {len(own & default)} seeds "
        "that the search did not choose on."
    )
