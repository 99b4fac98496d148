"""Several labels in a record: in a column for each annotator, or as a list in one cell."""

import re
from itertools import zip_longest

from lnrc.config.dataset import ReadOptions
from lnrc.reading import labels
from lnrc.reading.formats.nested import as_text
from lnrc.reading.layouts.records import ExtractedPairs, Records, listed, noisy_columns
from lnrc.reading.layouts.votes import LabellingTask, by_majority, may_be_verdicts
from lnrc.reading.names import columns_named, normalise
from lnrc.reading.values import is_number, mostly

_MAJORITY = "majority of the votes"
# Neither a decimal comma nor a tally such as (4, 6) is a list.
_ONE_VALUE = re.compile(r"-?\d+,\d+|\(\d+, ?\d+\)")


def in_columns(records: Records) -> ExtractedPairs | None:
    """Look for columns such as `rater_1` and `rater_2`, or for `label_column: ana+ben+chen`."""
    options, names = records.options, noisy_columns(records.head, records.options)
    if options.label_column:
        columns = [name.strip() for name in options.label_column.split("+")]
    else:
        columns = [] if columns_named(names, "label") else columns_named(names, "vote")
    if len(columns) < 2 or not {*columns} <= {*names} or not options.needs_labels:
        return None
    if not options.label_column:
        columns = columns_named(noisy_columns(records.rows, options), "vote")
        columns = [name for name in columns if _holds_votes(name, records)]
    tasks = [LabellingTask(record) for record in records.all]
    for task in tasks:
        for column in columns:
            task.add(_MAJORITY, as_text(task.shown.values.get(column)), column)
    return by_majority(tasks, options, _MAJORITY) if len(columns) > 1 else None


def _holds_votes(column: str, records: Records) -> bool:
    given = [text for row in records.rows if (text := as_text(row.get(column)))]
    return may_be_verdicts(given) or mostly(given, is_number) or labels.fit(given, records.options)


def in_lists(records: Records) -> ExtractedPairs | None:
    """Look for `[1, 0, 1]`, `1 0 1` or `yes;no;yes` under the label, or under a name like `votes`.

    A list of the same length in another column may say who gave each.
    """
    options, names = records.options, noisy_columns(records.head, records.options)
    if options.label_column:
        found = [name for name in names if normalise(name) == normalise(options.label_column)]
    else:
        found = columns_named(names, "label") or columns_named(names, "votes")
    if len(found) != 1 or not options.needs_labels:
        return None
    if not _are_lists([row.get(found[0]) for row in records.head], options):
        return None
    people = options.annotator_column or next(iter(columns_named(names, "annotators")), "")
    tasks = [LabellingTask(record) for record in records.all]
    for task, row in zip(tasks, records.rows, strict=True):
        votes, who = _split(row.get(found[0])), _split(row.get(people))
        for vote, annotator in zip_longest(votes, who if len(who) == len(votes) else ()):
            task.add(found[0], vote, annotator)
    return by_majority(tasks, options, found[0])


def _are_lists(cells: list[object], options: ReadOptions) -> bool:
    def is_vote(value: str) -> bool:
        is_told = labels.is_among(value, options.positive_label)
        return is_told or not value or labels.is_label(value) or is_number(value)

    lists = [_split(cell) for cell in cells if not labels.is_label(as_text(cell))]
    several = [each for each in lists if len(each) > 1 and all(map(is_vote, each))]
    is_one_value = all(_ONE_VALUE.fullmatch(as_text(c)) for c in cells if len(_split(c)) > 1)
    # A few such cells among single labels are mistakes, which are rejected with their lines.
    return len(several) > max(len(lists) / 4, len(cells) / 20) and not is_one_value


def _split(cell: object) -> list[str]:
    values = listed(cell)
    if values != [cell] or not isinstance(cell, str) or labels.is_label(cell):
        return [as_text(value) for value in values]
    text = cell.strip("[] ")
    separator = next((each for each in ";|," if each in text), None)
    return [value.strip() for value in text.split(separator)]
