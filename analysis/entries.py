"""Each cell's entry in a table: its mean scores, its tests, and the figure that Li et al. give."""

import csv
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from itertools import takewhile
from statistics import fmean, stdev

from lnrc.analysis.statistics import ALPHA, Difference, compare_runs, holm
from lnrc.analysis.view import View
from lnrc.corpus.summary import DatasetSummary
from lnrc.store.protocols import differences, shared_protocol
from lnrc.store.results import Result
from lnrc.utils.formatting import format_params
from lnrc.utils.metrics import METRICS, Metric


@cache
def _rows() -> list[dict[str, str]]:
    text = files("lnrc.analysis").joinpath("published.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


def table_number(name: str, dataset: DatasetSummary) -> int:
    """Say which table has a data set: its own choice, or else the paper's for its name, or 1."""
    return dataset.table or next((int(r["table"]) for r in _rows() if r["dataset"] == name), 1)


def published_train_pairs(name: str) -> int:
    """Return the size of the paper's training set."""
    return {"QQP": 384_279, "LCQMC": 238_055}.get(name) or int(name.removeprefix("QQP_"))


_ONE_CLASS = 0.005


@dataclass(eq=False)
class Entry:
    """A cell as a table shows it. Scores are means over its seeds."""

    result: Result
    view: View
    other_settings: str = ""
    """How its model, training or tuning differs from the baseline's."""
    against_baseline: Difference | None = None
    """Its p-value is adjusted for the column."""
    against_best: Difference | None = None
    """Likewise, against the leader of its column."""
    among_best: bool = False
    bold: bool = False
    """Whether it is among the best, in a column where some cell is not."""

    @property
    def metric(self) -> Metric:
        """What the table shows."""
        return METRICS[self.view.metric]

    @property
    def dataset(self) -> DatasetSummary:
        """The facts of the cell's data set."""
        return self.view.manifest.datasets[self.result.place.dataset]

    def scores(self, metric: str, at_last_epoch: bool = False) -> list[float]:
        """List a test score by seed, or none unless every run has recorded it."""
        found = [run.last_epoch_test if at_last_epoch else run.test for run in self.result.runs]
        values = [METRICS[metric].shown(each[metric]) for each in found if each and metric in each]
        return values if len(values) == len(found) else []

    def mean_of(self, metric: str, at_last_epoch: bool = False) -> float | None:
        """Return the mean of `scores`, if there are any."""
        return fmean(scores) if (scores := self.scores(metric, at_last_epoch)) else None

    @property
    def mean(self) -> float | None:
        """The mean of the table's metric."""
        return self.mean_of(self.view.metric)

    @property
    def spread(self) -> float | None:
        """The sample standard deviation of the table's metric. One seed has none."""
        return stdev(scores) if len(scores := self.scores(self.view.metric)) > 1 else None

    @property
    def one_class(self) -> bool:
        """Whether some seed's network gives nearly all test pairs the same label."""
        shares = (scores["predicted_positives"] for scores in self.result.scores)
        return any(not _ONE_CLASS < share < 1 - _ONE_CLASS for share in shares)

    @property
    def untuned(self) -> bool:
        """Whether the cell had one trial, in a sweep where others may have more."""
        place, is_single = self.result.place, len(self.result.trials) == 1
        return self.view.manifest.trials > 1 and is_single and not (place.origin or place.is_reused)

    @property
    def published(self) -> float | None:
        """The paper's figure for the cell, by its data set's name. Synthetic data has none."""
        place = self.result.place
        if (
            self.view.metric != "accuracy"
            or self.dataset.synthetic
            or place.noise.kind != "uniform"
        ):
            return None
        wanted = place.dataset, place.noise.rate, place.paper_row
        rows = (r for r in _rows() if (r["dataset"], float(r["noise_rate"]), r["method"]) == wanted)
        return next((float(row["accuracy"]) for row in rows), None)

    @property
    def verdict(self) -> str:
        """An arrow if the cell differs from the baseline."""
        difference = self.against_baseline
        if difference is None or difference.p >= ALPHA:
            return ""
        return "↑" if (difference.mean > 0) != self.metric.is_loss else "↓"

    @property
    def ours(self) -> str:
        """Our figure with its marks, or a word for why there is none."""
        if self.result.state != "done":
            return "–" if self.result.state == "skipped" else self.result.shown_state
        if self.mean is None:
            return "not recorded"
        spread = "" if self.spread is None else f" ± {self.metric.format(self.spread)}"
        marks = {
            self.verdict: True,
            "‡": self.one_class,
            "°": self.untuned,
            f" (n={len(self.result.runs)})": self.view.seeds_differ,
        }
        shown = "".join(mark for mark, is_due in marks.items() if is_due)
        return f"{self.metric.format(self.mean)}{spread}{shown}"

    @property
    def theirs(self) -> str:
        """The paper's figure in brackets, if it has one."""
        return "" if self.published is None else f"({self.published:.2f})"


def column_entries(column: list[Result], view: View) -> list[Entry]:
    """Sum up the cells of one data set and noise, and compare those that are done."""
    entries = [Entry(result, view) for result in column]
    if not (done := [entry for entry in entries if entry.mean is not None]):
        return entries

    def against(reference: Entry) -> list[tuple[Entry, Difference]]:
        theirs, pairs = reference.result.runs, reference.dataset.test_pairs
        others = (entry for entry in done if entry is not reference)
        found = [
            (entry, gap)
            for entry in others
            if (gap := compare_runs(entry.result.runs, theirs, pairs, view.metric, len(done) - 1))
        ]
        adjusted = holm([gap.p for _, gap in found])
        return [(entry, replace(gap, p=p)) for (entry, gap), p in zip(found, adjusted, strict=True)]

    baseline = next((entry for entry in done if entry.result.place.method == view.baseline), None)
    for entry, difference in against(baseline) if baseline else ():
        entry.against_baseline = difference
    for entry in done:
        entry.other_settings = _other_settings(entry.result, (baseline or done[0]).result, view)
    ranked = [done[index] for index in done[0].metric.ranking([entry.mean for entry in done])]
    compared = against(best := ranked[0])
    for entry, difference in compared:
        entry.against_best = difference
    # A cell with a wide spread is not among the best if a better one is known to be worse.
    worse = [entry for entry, difference in compared if difference.p < ALPHA]
    for entry in takewhile(lambda each: each not in worse, ranked) if compared else ():
        entry.among_best = entry is best or entry.against_best is not None
        entry.bold = entry.among_best and bool(worse)
    return entries


def _other_settings(result: Result, reference: Result, view: View) -> str:
    own, theirs = (shared_protocol(each, view.manifest) for each in (result, reference))
    if not (keys := differences(own, theirs)):
        return ""
    listed = (
        format_params({key: each.get(key, "unset") for key in keys}) for each in (own, theirs)
    )
    return "{}, where {name} has {}".format(*listed, name=reference.place.shown_title)
