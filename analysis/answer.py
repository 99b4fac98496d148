"""The top of the page: which method won, whether that is chance, and whether tuning helped."""

from collections import Counter
from dataclasses import replace

from lnrc.analysis.drawing import column_title
from lnrc.analysis.entries import Entry
from lnrc.analysis.searches import Search
from lnrc.analysis.statistics import ALPHA, Difference
from lnrc.analysis.tables import ResultTable
from lnrc.analysis.view import View


def column_answers(view: View, tables: list[ResultTable]) -> dict[str, str]:
    """Return a few sentences for each data set and noise that has a result, by its title."""
    columns: dict[str, list[Entry]] = {}
    for entry in (entry for table in tables for entry in table.entries):
        columns.setdefault(column_title(entry.result.place, view.manifest), []).append(entry)
    answers = {title: _answer(entries, view.baseline) for title, entries in columns.items()}
    return {title: answer for title, answer in answers.items() if answer}


def _answer(entries: list[Entry], baseline: str | None) -> str:
    metric = entries[0].metric
    means = [entry.mean for entry in entries]
    if not (ranking := metric.ranking(means)):
        return ""
    (leader, *others), best = (entries[index] for index in ranking), means[ranking[0]] or 0
    name, score = leader.result.place.shown_title, f"a test {metric.title} of {metric.format(best)}"
    sentences = [f"{name} leads, with {score}." if others else f"{name} has {score}."]
    rivals = [each for each in others if each.result.place.method == baseline]
    for rival in rivals + [each for each in others[:1] if each not in rivals]:
        gap = leader.against_baseline if rival in rivals else _reversed(rival.against_best)
        role = "the baseline" if rival in rivals else "the runner-up"
        opening = f"Against {role}, {rival.result.place.shown_title}"
        if rival.mean == best:
            sentences.append(f"{rival.result.place.shown_title} ties with it.")
            continue
        if gap is None:
            plain = metric.format(best - (rival.mean or 0))
            why = "One seed cannot tell that from chance: run seeds=3."
            is_one = min(len(rival.result.runs), len(leader.result.runs)) < 2
            sentences.append(f"{opening}: {plain}. {why if is_one else 'That is not tested.'}")
            break
        ours, theirs = (
            {run.recipe["seed"] for run in each.result.runs} for each in (leader, rival)
        )
        if ours != theirs:
            opening += f", on the {len(ours & theirs)} seeds that both have"
        sentences.append(f"{opening}: {gap.describe(metric)}, {_chance(gap)}.")
    sentences += [
        f"{each.result.place.shown_title} has {each.other_settings}."
        for each in (leader, *others[:1])
        if each.other_settings
    ]
    if missing := sum(entry.result.state in ("failed", "pending") for entry in entries):
        sentences.append(f"Rows that have no result yet: {missing}.")
    return " ".join(sentences)


def _reversed(gap: Difference | None) -> Difference | None:
    return gap and replace(gap, mean=-gap.mean, low=-gap.high, high=-gap.low)


def _chance(gap: Difference) -> str:
    if gap.p < ALPHA:
        return "which is beyond chance"
    if gap.low > 0 or gap.high < 0:
        return "which may be chance, given how many rows are compared"
    if gap.seeds_needed:
        return (
            f"which may be chance. About {gap.seeds_needed} seeds would settle a gap of that size"
        )
    return "which may be chance. More seeds alone would not settle so small a gap"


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
