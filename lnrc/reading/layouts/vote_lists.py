"""Several labels in one cell, as in `[1, 0, 1]`, `1 0 1` or `yes;no;yes`.

A list of the same length in another column may say who gave each.
"""

import re
from itertools import zip_longest

from lnrc.config.dataset import ReadOptions
from lnrc.reading import labels, names
from lnrc.reading.formats.nested import as_text
from lnrc.reading.layouts.records import (
    Cells,
    ExtractedPairs,
    NamedRecord,
    column_names,
    listed,
    noisy_columns,
)
from lnrc.reading.layouts.votes import LabellingTask, by_majority

NAME = "a list of votes in each record"
_OF_PEOPLE = re.compile(r"(annotator|rater|worker|judge|labell?er)(s|ids)")
# Neither a decimal comma nor a tally such as (4, 6) is a list.
_ONE_VALUE = re.compile(r"-?\d+,\d+|\(\d+, ?\d+\)")


def fits(head: list[Cells], options: ReadOptions) -> bool:
    """Look for a column of labels whose cells hold several."""
    return options.needs_labels and _column(head, options) is not None


def extract_pairs(records: list[NamedRecord], options: ReadOptions) -> ExtractedPairs | None:
    """Give each record the majority of its list."""
    rows = [record.values for record in records]
    if (column := _column(rows, options)) is None:
        return None
    named = (name for name in column_names(rows) if _OF_PEOPLE.fullmatch(names.normalise(name)))
    people = options.annotator_column or next(named, "")
    tasks = [LabellingTask(record) for record in records]
    for task, row in zip(tasks, rows, strict=True):
        votes, who = _split(row.get(column)), _split(row.get(people))
        for vote, annotator in zip_longest(votes, who if len(who) == len(votes) else ()):
            task.add(column, vote, annotator)
    return by_majority(tasks, options.model_copy(update={"label_column": column}))


def _column(rows: list[Cells], options: ReadOptions) -> str | None:
    """Find the label's column, or else one named like `votes`, if it holds lists of labels."""
    every = noisy_columns(rows, options)
    plain = {name: names.normalise(name) for name in every}
    if options.label_column:
        found = [name for name in every if plain[name] == names.normalise(options.label_column)]
    else:
        named = names.label_columns(every)[0] or names.vote_list_columns(every)
        found = [every[index] for index in named]
    if len(found) != 1:
        return None
    cells = [row.get(found[0]) for row in rows[:1000]]
    lists = [_split(cell) for cell in cells if not labels.is_label(as_text(cell))]
    several = [each for each in lists if len(each) > 1 and all(_is_vote(v, options) for v in each)]
    is_one_value = all(_ONE_VALUE.fullmatch(as_text(c)) for c in cells if len(_split(c)) > 1)
    # A few such cells among single labels are mistakes, which are rejected with their lines.
    is_usual = len(several) > max(len(lists) / 4, len(cells) / 20)
    return found[0] if is_usual and not is_one_value else None


def _is_vote(value: str, options: ReadOptions) -> bool:
    is_told = labels.is_among(value, options.positive_label)
    return is_told or not value or labels.is_label(value) or labels.number(value) is not None


def _split(cell: object) -> list[str]:
    values = listed(cell)
    if values != [cell] or not isinstance(cell, str) or labels.is_label(cell):
        return [as_text(value) for value in values]
    text = cell.strip("[] ")
    separator = next((each for each in ";|," if each in text), None)
    return [value.strip() for value in text.split(separator)]
