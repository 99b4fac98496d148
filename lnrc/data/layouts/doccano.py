"""doccano's export: the label is a list in JSON, and is joined by # in CSV. It may be empty."""

from lnrc.config.dataset import ReadOptions
from lnrc.data.layouts.records import Record, Unfolded, Values, without
from lnrc.data.layouts.votes import Task, by_majority

NAME = "doccano"
_LABELS = "label", "labels", "cats"


def fits(head: list[Values], options: ReadOptions) -> bool:
    """Look for labels that are lists of words, or that stand beside doccano's `Comments`."""
    labels = [record[key] for record in head for key in _LABELS if record.get(key) is not None]
    if labels and all(isinstance(each, list) for each in labels):
        return all(isinstance(word, str) for each in labels for word in each)
    return {"text", "label", "Comments"} <= head[0].keys() and any("#" in str(x) for x in labels)


def unfold(records: list[Record], options: ReadOptions) -> Unfolded | None:
    """Give each record the majority of its labels."""
    return by_majority(map(_task, records), options)


def _task(record: Record) -> Task:
    task = Task(without(record, _LABELS.__contains__))
    for key in record.values.keys() & _LABELS:
        value = record.values[key]
        task.add(key, value.split("#") if isinstance(value, str) else value)
    return task
