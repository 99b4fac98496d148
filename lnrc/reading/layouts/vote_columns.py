"""A column of labels for each annotator, as in `rater_1, rater_2, rater_3`.

Columns with other names count if `label_column` joins them, as in `ana+ben+chen`.
"""

from lnrc.config.dataset import ReadOptions
from lnrc.reading import labels, names
from lnrc.reading.formats.nested import as_text
from lnrc.reading.layouts.records import (
    Cells,
    ExtractedPairs,
    NamedRecord,
    noisy_columns,
)
from lnrc.reading.layouts.votes import LabellingTask, by_majority, may_be_verdicts
from lnrc.reading.values import is_number, mostly

NAME = "a column of votes for each annotator"
_MAJORITY = "majority of the votes"


def fits(head: list[Cells], options: ReadOptions) -> bool:
    """Look for two or more such columns, and for no column with the label itself."""
    return options.needs_labels and len(_columns(head, options)) > 1


def extract_pairs(records: list[NamedRecord], options: ReadOptions) -> ExtractedPairs | None:
    """Give each record the majority of the cells that are filled in."""
    columns = _columns([record.values for record in records], options)
    tasks = [LabellingTask(record) for record in records]
    for task in tasks:
        for column in columns:
            task.add(_MAJORITY, as_text(task.shown.values.get(column)), column)
    return by_majority(tasks, options.model_copy(update={"label_column": None}))


def _columns(rows: list[Cells], options: ReadOptions) -> list[str]:
    every = noisy_columns(rows, options)
    if options.label_column:
        wanted = [name.strip() for name in options.label_column.split("+")]
        return wanted if {*wanted} <= {*every} else []
    if names.label_columns(every)[0]:
        return []
    cells = {
        every[index]: [text for row in rows if (text := as_text(row.get(every[index])))]
        for index in names.vote_columns(every)
    }
    return [
        name
        for name, given in cells.items()
        if given
        if may_be_verdicts(given) or mostly(given, is_number) or labels.fit(given, options)
    ]
