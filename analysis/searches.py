"""What each search did: its progress, what its parameters mattered, and whether it gained."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from lnrc.analysis.charts import Chart, Point, chart
from lnrc.analysis.importances import importances
from lnrc.analysis.statistics import ALPHA, compare_runs
from lnrc.analysis.view import View
from lnrc.store.cells import Trial, best_trial
from lnrc.store.results import Result
from lnrc.utils.metrics import METRICS, Metric

_SCORED = "complete", "pruned"


@dataclass(frozen=True)
class Search:
    """One cell's part of the page."""

    result: Result
    outcome: str
    """The verdict in a few words, which searches can be counted by."""
    verdict: str

    @property
    def metric(self) -> Metric:
        """What the search chose by."""
        return METRICS[self.result.metric]

    @property
    def score_name(self) -> str:
        """What the trials' scores are. Under the posterior rule they are estimates."""
        assert self.result.record is not None
        is_estimate = self.result.record.recipe.get("selection", "labels") != "labels"
        return f"{'Estimated' if is_estimate else 'Dev'} {self.metric.heading}"

    @property
    def counts(self) -> str:
        """The number of trials, and of those that are not complete."""
        states = Counter(trial.state for trial in self.result.trials if trial.state != "complete")
        others = (f"{count} {state}" for state, count in states.items())
        return ", ".join([f"{len(self.result.trials)} trials", *others])

    @cached_property
    def leader(self) -> Trial | None:
        """The best trial so far."""
        return best_trial(self.result.trials, self.result.metric)

    @property
    def charts(self) -> list[Chart]:
        """The scores against the trials' numbers, and then against each setting."""
        complete = [p for p in self._points(None) if p.kind != "pruned"]
        best = accumulate((point.y for point in complete), min if self.metric.is_loss else max)
        steps = [(int(point.x or 0), each) for point, each in zip(complete, best, strict=True)]
        return [
            chart(name or "Trial", self.score_name, points, () if name else steps)
            for name in (None, *self.result.searched)
            if (points := self._points(name))
        ]

    @property
    def importances(self) -> tuple[str, dict[str, float]]:
        """A sentence on which of several settings matters most, and perhaps each one's share."""
        scored = [trial for trial in self.result.trials if trial.state in _SCORED]
        common = [name for name in self.result.searched if all(name in t.params for t in scored)]
        tried = [{name: trial.params[name] for name in common} for trial in scored]
        return importances(tried, [t.value or 0 for t in scored]) if len(common) > 1 else ("", {})

    def _points(self, name: str | None) -> list[Point]:
        return [
            Point(
                trial.params[name] if name else number,
                score := self.metric.shown(trial.value or 0),
                "winner" if trial is self.leader else trial.state,
                f"Trial {number}: {self.metric.format(score)}",
            )
            for number, trial in enumerate(self.result.trials)
            if trial.state in _SCORED and (name is None or name in trial.params)
        ]


def build_searches(view: View) -> list[Search]:
    """Describe each cell of the tables that has more than one trial."""
    cells = (result for result in view.results if not result.place.varies)
    return [Search(result, *_verdict(result, view)) for result in cells if len(result.trials) > 1]


def _verdict(result: Result, view: View) -> tuple[str, str]:
    """Compare the winner with the default, only on seeds that the search did not choose on."""
    if result.state != "done":
        return "It is too early to tell", "The search is not finished."
    if result.trials[0].params == result.params:
        return "The default won", "The default won, or the space's nearest point if it lacks that."
    pairs, metric = view.manifest.datasets[result.place.dataset].test_pairs, METRICS[view.metric]
    own, default = (
        {run.recipe["seed"]: (run.test or {}).get(view.metric) for run in runs}
        for runs in (result.runs, result.default_runs)
    )
    both = ((own[seed], default.get(seed)) for seed in own)
    gaps = [metric.shown(a - b) for a, b in both if a is not None and b is not None]
    if (gain := compare_runs(result.runs, result.default_runs, pairs, view.metric)) is None:
        found = f" On one other seed the gap is {gaps[0]:+.3g} in {metric.title}." if gaps else ""
        return "It is not known", (
            f"Whether the winner beats the default is not known.{found} A test takes both on two "
            "seeds that the search did not choose on: run seeds=3 search.test_default=true."
        )
    told = "beats" if (gain.mean > 0) != metric.is_loss else "loses to"
    outcome = f"The winner {told if gain.p < ALPHA else 'cannot be told from'} the default"
    return outcome, (
        f"{outcome}: {gain.describe(metric)} in test {metric.title}, on "
        f"{len(own.keys() & default)} seeds that the search did not choose on."
    )
