"""doccano's export: the label is a list in JSON, and is joined by # in CSV. It may be empty.

Any other column was imported with the texts, and so is no one's answer. A project that is not
shared has a file for each member, in which the same records come again under the same ids.
"""

import json

from lnrc.config.dataset import ReadOptions
from lnrc.reading.formats.nested import as_text
from lnrc.reading.labels import is_among, is_label
from lnrc.reading.layouts.records import Cells, ExtractedPairs, Records, listed
from lnrc.reading.layouts.votes import LabellingTask, by_majority, may_be_verdicts
from lnrc.reading.names import DOCCANO_COLUMNS, columns_named

_LABELS = "label", "labels", "cats"


def extract_pairs(records: Records) -> ExtractedPairs | None:
    """Look for doccano's own columns, or for labels that are lists of words."""
    keys, first = _keys_of_lists(records.head), records.head[0].keys()
    words = [word for row in records.head for key in keys for word in listed(row.get(key))]
    if not all(isinstance(word, str) for word in words):
        return None
    # Beside a column of labels, a list of words may be mere tags.
    are_tags = columns_named(first - keys, "label") and not any(may_be_verdicts([w]) for w in words)
    has_own_columns = first >= DOCCANO_COLUMNS or (keys and "Comments" in first)
    if not has_own_columns and (are_tags or not words):
        return None
    keys, tasks = _keys_of_lists(records.rows) or ["label"], dict[str, LabellingTask]()
    for record in records.all:
        shown = record.without(keys.__contains__)
        content = {"id": record.line} | shown.without("Comments".__eq__).values
        key = json.dumps(content, sort_keys=True, default=str)
        task = tasks.setdefault(key, LabellingTask(shown))
        for name in keys:
            task.add(name, _verdicts(record.values.get(name), records.options), record.part)
    return by_majority(tasks.values(), records.options)


def _keys_of_lists(rows: list[Cells]) -> list[str]:
    return [key for key in _LABELS if any(isinstance(row.get(key), list) for row in rows)]


def _verdicts(cell: object, options: ReadOptions) -> list[str]:
    is_joined = isinstance(cell, str) and not cell.startswith("[")
    words = str(cell).split("#") if is_joined else [*map(as_text, listed(cell))]
    # A tag such as "hard" beside a verdict is no vote against it.
    return [w for w in words if is_label(w) or is_among(w, options.positive_label)] or words
