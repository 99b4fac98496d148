"""The top of the page: which method won, whether that is chance, and whether tuning helped."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit

from lnrc.analysis.drawing import column_title
from lnrc.analysis.entries import Entry
from lnrc.analysis.searches import Search
from lnrc.analysis.statistics import ALPHA, Difference
from lnrc.analysis.tables import Grid
from lnrc.analysis.view import View
from lnrc.utils.metrics import Predictions


def column_answers(view: View, grids: list[Grid]) -> dict[str, str]:
    """Return a few sentences for each data set and noise that has a result, by its title."""
    columns = (column for grid in grids for column in zip(*grid.rows, strict=True))
    return {
        column_title(column[0].result.place, view.manifest): " ".join(_answer(column, view))
        for column in columns
        if any(entry.mean is not None for entry in column)
    }


def _answer(entries: Sequence[Entry], view: View) -> Iterator[str]:
    metric = entries[0].metric
    leader, *others = (entries[index] for index in metric.ranking([e.mean for e in entries]))
    best, constant = leader.mean or 0, _constant_score(leader)
    score = f"a test {metric.title} of {metric.format(best)}"
    if constant is not None and metric.ranking([round(constant, 6), round(best, 6)])[0] == 0:
        which = "the majority class" if view.metric == "accuracy" else "one answer for every pair"
        yield (
            f"No row beats {which}, which scores "
            f"{metric.format(constant)}. The best, {_title(leader)}, has {score}."
        )
    else:
        yield (
            f"{_title(leader)} leads, with {score}." if others else f"{_title(leader)} has {score}."
        )
    baseline = [each for each in others if each.result.place.method == view.baseline]
    rivals = baseline + [each for each in others[:1] if each not in baseline]
    for rival in rivals:
        yield _comparison(leader, rival, is_baseline=rival in baseline)
    for each in (leader, *rivals):
        if each.untuned and each is not leader and not leader.untuned:
            yield f"{_title(each)} was not tuned, and {_title(leader)} was."
        if pairs := each.result.place.trusted_pairs:
            yield f"{_title(each)} reads the true labels of {pairs:,} pairs."
        if each.result.place.told_noise_rate:
            yield f"{_title(each)} is told the noise rate."
        if each.other_settings:
            yield f"{_title(each)} has {each.other_settings}."
    if others and len(leader.result.runs) == 1:
        yield "One seed cannot tell a gap from chance: run seeds=3."
    if missing := sum(entry.result.state in ("failed", "pending") for entry in entries):
        yield f"Rows that have no result yet: {missing}."


def _title(entry: Entry) -> str:
    return entry.result.place.shown_title


def _constant_score(entry: Entry) -> float | None:
    """Return the best test score of a model that gives every pair the same answer."""
    scores, share = entry.result.scores[0], entry.dataset.majority_accuracy
    if scores["f1"] == 1 or share == 1:
        return None
    # The errors over 1 - F1 are the matches plus the pairs that are called one.
    matches = (1 - scores["accuracy"]) / (1 - scores["f1"]) - scores["predicted_positives"]
    actual, metric = np.array([share if matches > 0.5 else 1 - share]), entry.metric
    answers = (Predictions(actual, np.array([said]), logit(actual)) for said in (False, True))
    return metric.shown((min if metric.is_loss else max)(map(metric.compute, answers)))


def _comparison(leader: Entry, rival: Entry, is_baseline: bool) -> str:
    metric, lead = leader.metric, (leader.mean or 0) - (rival.mean or 0)
    opening = f"Against the {'baseline' if is_baseline else 'runner-up'}, {_title(rival)}"
    if lead == 0:
        return f"{_title(rival)} ties with it."
    if (gap := leader.against_baseline if is_baseline else rival.against_best) is None:
        return f"{opening}: {'+' if lead > 0 else ''}{metric.format(lead)}, which is not tested."
    if not is_baseline:
        gap = replace(gap, mean=-gap.mean, low=-gap.high, high=-gap.low)
    ours, theirs = ({run.recipe["seed"] for run in each.result.runs} for each in (leader, rival))
    if ours != theirs:
        opening += f", on the {len(ours & theirs)} seeds that both have"
    return f"{opening}: {gap.describe(metric)}, {_chance(gap)}."


def _chance(gap: Difference) -> str:
    if gap.p < ALPHA:
        return "which is beyond chance"
    given = ", given how many rows are compared" if gap.low > 0 or gap.high < 0 else ""
    enough = f"About {gap.seeds_needed} seeds would" if gap.seeds_needed else "More seeds would not"
    return f"which may be chance{given}. {enough} settle a gap of that size"


def tuning_answer(searches: list[Search]) -> str:
    """Sum up whether the searches beat their defaults, on seeds that they did not choose on."""
    if not searches:
        return "Nothing was tuned."
    if len(searches) == 1:
        return f"Did tuning help? {searches[0].verdict}"
    counts = Counter(search.outcome for search in searches)
    listed = (f"{outcome} in {count} of {len(searches)}" for outcome, count in counts.most_common())
    return (
        f"Did tuning help? {', and '.join(listed).capitalize()} searches. A winner is compared "
        "with its default only on seeds that its search did not choose on."
    )
