"""Each cell's entry in a table: its mean scores, its tests, and the figure that Li et al. give."""

import csv
import statistics
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

from lnrc.analysis.statistics import ALPHA, Difference, compare_runs, holm
from lnrc.analysis.view import View
from lnrc.corpus.summary import DatasetSummary
from lnrc.store.records import TableCell
from lnrc.store.results import Result
from lnrc.utils.metrics import METRICS, Metric


@cache
def _rows() -> list[dict[str, str]]:
    text = files("lnrc.analysis").joinpath("published.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


def published_accuracy(place: TableCell, dataset: DatasetSummary) -> float | None:
    """Find the paper's figure for a cell, by its data set's name. Synthetic data has none."""
    wanted = place.dataset, place.noise.rate, place.paper_row
    for row in () if dataset.synthetic or place.noise.kind != "uniform" else _rows():
        if (row["dataset"], float(row["noise_rate"]), row["method"]) == wanted:
            return float(row["accuracy"])
    return None


def published_table(name: str) -> int | None:
    """Find which of the paper's tables has a data set of this name."""
    return next((int(row["table"]) for row in _rows() if row["dataset"] == name), None)


def published_train_pairs(name: str) -> int:
    """Return the size of the paper's training set."""
    return {"QQP": 384_279, "LCQMC": 238_055}.get(name) or int(name.removeprefix("QQP_"))


_ONE_CLASS = 0.005


@dataclass(frozen=True)
class Summary:
    """Means over a cell's seeds, as tables show them. One seed has no spread."""

    mean: float | None
    """Of the table's metric, unless the runs are from a release that did not record it."""
    spread: float | None
    """The sample standard deviation of the same."""
    seeds: int
    accuracy: float
    f1: float
    last_epoch: float | None
    examples_seen: int
    one_class: bool
    """Whether some seed's network gives nearly all test pairs the same label."""


@dataclass(frozen=True)
class Entry:
    """A cell as a table shows it."""

    result: Result
    metric: Metric
    summary: Summary | None
    published: float | None
    untuned: bool
    """Whether the cell had one trial, in a sweep where others may have more."""
    shows_seeds: bool = False
    """Whether the table's cells differ in their number of seeds."""
    against_baseline: Difference | None = None
    """Its p-value is adjusted for the column."""
    against_best: Difference | None = None
    """Likewise, against the leader of its column."""
    among_best: bool = False
    bold: bool = False
    """Whether it is among the best, in a column where some cell is not."""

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
        if (summary := self.summary) is None:
            return "–" if self.result.state == "skipped" else self.result.shown_state
        if summary.mean is None:
            return "not recorded"
        mean = self.metric.format(summary.mean)
        spread = "" if summary.spread is None else f" ± {self.metric.format(summary.spread)}"
        marks = {
            "‡": summary.one_class,
            "°": self.untuned,
            f" (n={summary.seeds})": self.shows_seeds,
        }
        return f"{mean}{spread}{self.verdict}" + "".join(m for m, is_due in marks.items() if is_due)

    @property
    def theirs(self) -> str:
        """The paper's figure in brackets, if it has one."""
        return "" if self.published is None else f"({self.published:.2f})"


def column_entries(column: list[Result], view: View) -> list[Entry]:
    """Sum up the cells of one data set and noise, and compare those that are done."""
    manifest, metric = view.manifest, view.metric
    dataset = manifest.datasets[column[0].place.dataset]
    entries = [
        Entry(
            result,
            METRICS[metric],
            _summarise(result, metric),
            published_accuracy(result.place, dataset) if metric == "accuracy" else None,
            untuned=manifest.trials > 1 and len(result.trials) == 1 and not result.place.origin,
            shows_seeds=view.seeds_differ,
        )
        for result in column
    ]
    means = [entry.summary.mean if entry.summary else None for entry in entries]
    done = {index: result for index, result in enumerate(column) if means[index] is not None}

    def against(reference: int) -> dict[int, Difference]:
        others = (index for index in done if index != reference)
        found = {
            i: compare_runs(done[i].runs, done[reference].runs, dataset.test_pairs, metric)
            for i in others
        }
        raw = {index: difference for index, difference in found.items() if difference}
        adjusted = holm([difference.p for difference in raw.values()])
        return {i: replace(raw[i], p=p) for i, p in zip(raw, adjusted, strict=True)}

    baseline = next((i for i, each in done.items() if each.place.method == view.baseline), None)
    for index, difference in ({} if baseline is None else against(baseline)).items():
        entries[index] = replace(entries[index], against_baseline=difference)
    if len(done) > 1:
        best = METRICS[metric].ranking(means)[0]
        compared = against(best)
        for index, difference in compared.items():
            entries[index] = replace(entries[index], against_best=difference)
        worse = {index for index, difference in compared.items() if difference.p < ALPHA}
        for index in {best, *compared} - worse if compared else ():
            entries[index] = replace(entries[index], among_best=True, bold=bool(worse))
    return entries


def _summarise(result: Result, metric: str) -> Summary | None:
    if not (accuracies := result.accuracies):
        return None
    last = [100 * each.last_epoch_test["accuracy"] for each in result.runs if each.last_epoch_test]
    values = [METRICS[metric].shown(each[metric]) for each in result.scores if metric in each]
    is_recorded = len(values) == len(accuracies)
    return Summary(
        mean=statistics.fmean(values) if is_recorded else None,
        spread=statistics.stdev(values) if is_recorded and len(values) > 1 else None,
        seeds=len(accuracies),
        accuracy=statistics.fmean(accuracies),
        f1=statistics.fmean(100 * scores["f1"] for scores in result.scores),
        last_epoch=statistics.fmean(last) if len(last) == len(accuracies) else None,
        examples_seen=round(statistics.fmean(each.examples_seen for each in result.runs)),
        one_class=any(
            not _ONE_CLASS < scores["predicted_positives"] < 1 - _ONE_CLASS
            for scores in result.scores
        ),
    )
