"""doccano's export: the label is a list in JSON, and is joined by # in CSV. It may be empty.

Any other column was imported with the texts, and so is no one's answer. A project that is not
shared has a file for each member, in which the same records come again under the same ids.
"""

import json

from lnrc.config.dataset import ReadOptions
from lnrc.reading.formats.nested import as_text
from lnrc.reading.labels import is_among, is_label
from lnrc.reading.layouts.records import Cells, ExtractedPairs, NamedRecord, listed, without
from lnrc.reading.layouts.votes import LabellingTask, by_majority, may_be_verdicts
from lnrc.reading.names import DOCCANO_COLUMNS, label_columns

NAME = "doccano"
_LABELS = "label", "labels", "cats"


def fits(head: list[Cells], options: ReadOptions) -> bool:
    """Look for doccano's own columns, or for labels that are lists of words."""
    keys = _keys_of_lists(head)
    words = [word for record in head for key in keys for word in listed(record.get(key))]
    if not all(isinstance(word, str) for word in words):
        return False
    if head[0].keys() >= DOCCANO_COLUMNS or (keys and "Comments" in head[0]):
        return True
    # Beside a column of labels, a list of words may be mere tags.
    has_other_label = label_columns([name for name in head[0] if name not in keys])[0]
    return bool(words) and (not has_other_label or any(may_be_verdicts([each]) for each in words))


def extract_pairs(records: list[NamedRecord], options: ReadOptions) -> ExtractedPairs | None:
    """Give each record the majority of the labels that its members chose."""
    keys = _keys_of_lists([record.values for record in records]) or ["label"]
    tasks: dict[str, LabellingTask] = {}
    for record in records:
        shown = without(record, keys.__contains__)
        content = {"id": record.line} | without(shown, "Comments".__eq__).values
        task = tasks.setdefault(
            json.dumps(content, sort_keys=True, default=str), LabellingTask(shown)
        )
        for key in keys:
            task.add(key, _verdicts(record.values.get(key), options), record.part)
    return by_majority(tasks.values(), options)


def _keys_of_lists(rows: list[Cells]) -> list[str]:
    return [key for key in _LABELS if any(isinstance(row.get(key), list) for row in rows)]


def _verdicts(cell: object, options: ReadOptions) -> list[str]:
    is_joined = isinstance(cell, str) and not cell.startswith("[")
    words = str(cell).split("#") if is_joined else [*map(as_text, listed(cell))]
    # A tag such as "hard" beside a verdict is no vote against it.
    return [w for w in words if is_label(w) or is_among(w, options.positive_label)] or words
