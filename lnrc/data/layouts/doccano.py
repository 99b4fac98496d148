"""doccano's export: the label is a list in JSON, and is joined by # in CSV. It may be empty."""

from lnrc.config.dataset import ReadOptions
from lnrc.data.layouts.records import Record, Unfolded, Values, listed, without
from lnrc.data.layouts.votes import Task, by_majority
from lnrc.data.readers.labels import is_label, is_same
from lnrc.data.readers.names import label_columns
from lnrc.data.readers.nested import as_text

NAME = "doccano"
_LABELS = "label", "labels", "cats"


def fits(head: list[Values], options: ReadOptions) -> bool:
    """Look for labels that are lists of words, or that stand beside doccano's `Comments`."""
    if label_columns([name for name in head[0] if name not in _LABELS])[0]:
        return False
    labels = [record[key] for record in head for key in _LABELS if record.get(key) is not None]
    if labels and all(isinstance(each, list) for each in labels):
        is_tagged = any(labels) or "Comments" in head[0]
        return is_tagged and all(isinstance(word, str) for each in labels for word in each)
    return {"text", "label", "Comments"} <= head[0].keys() and any("#" in str(x) for x in labels)


def unfold(records: list[Record], options: ReadOptions) -> Unfolded | None:
    """Give each record the majority of its labels."""
    return by_majority((_task(record, options) for record in records), options)


def _task(record: Record, options: ReadOptions) -> Task:
    task = Task(without(record, _LABELS.__contains__))
    for key in record.values.keys() & _LABELS:
        value = record.values[key]
        words = value.split("#") if isinstance(value, str) else [*map(as_text, listed(value))]
        # A tag such as "hard" beside a verdict is no vote against it.
        verdicts = [
            word for word in words if is_label(word) or is_same(word, options.positive_label)
        ]
        task.add(key, verdicts or words)
    return task
