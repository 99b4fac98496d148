"""Prodigy's `db-out`: a line for each answer, which accepts, rejects or ignores a task.

What is accepted is a choice among `options`, or the task's `label`, or else that the texts match.
"""

import json

from lnrc.config.dataset import ReadOptions
from lnrc.reading.formats.nested import as_text
from lnrc.reading.labels import is_among, is_label, meaning
from lnrc.reading.layouts.records import (
    Cells,
    ExtractedPairs,
    NamedRecord,
    column_names,
    listed,
    objects,
    without,
)
from lnrc.reading.layouts.votes import LabellingTask, by_majority
from lnrc.utils.errors import InputError, option

NAME = "Prodigy"
_OF_ANSWER = {"answer", "accept", "options", "config", "label", "score", "flagged", "versions"}


_ANSWERS = {"accept", "reject", "ignore"}


def fits(head: list[Cells], options: ReadOptions) -> bool:
    """Look for an answer beside one of Prodigy's hashes, or for a column of its answers."""
    hashed = any("answer" in task and {"_task_hash", "_input_hash"} & task.keys() for task in head)
    return hashed or _answer_column(head) is not None


def _answer_column(rows: list[Cells]) -> str | None:
    """Find a column of accept and reject. Beside a `label` that varies, it must be `answer`."""
    label_varies = len({as_text(row.get("label")) for row in rows}) > 1
    for name in ["answer"] if label_varies else column_names(rows):
        words = {as_text(row.get(name)).lower() for row in rows} - {""}
        if words and words <= _ANSWERS:
            return name
    return None


def _as_task(record: NamedRecord, column: str) -> NamedRecord:
    """Put the answer under `answer`. A diff task has its two texts under `accept` and `reject`."""
    values = dict(record.values)
    values["answer"] = as_text(values.pop(column, "")).lower()
    if isinstance(values.get("accept"), dict) and isinstance(values.get("reject"), dict):
        values |= {"text_a": values.pop("accept").get("text")}
        values |= {"text_b": values.pop("reject").get("text")}
    return record._replace(values=values)


def extract_pairs(records: list[NamedRecord], options: ReadOptions) -> ExtractedPairs | None:
    """Merge the answers that several sessions gave to one task."""
    column = _answer_column([record.values for record in records]) or "answer"
    records = [_as_task(record, column) for record in records]
    if options.label_column == column:
        options = options.model_copy(update={"label_column": "answer"})
    asked = {as_text(record.values.get("label")) for record in records} - {""}
    unknown = sorted(label for label in asked if meaning(label) is None)
    is_told = options.positive_label or options.label_column or not options.needs_labels
    if len(unknown) > 1 and not is_told:
        raise InputError(
            f"Its tasks ask about {', '.join(unknown[:6])}. "
            f"Name the one that means a match with {option('positive_label')}."
        )
    tasks: dict[str, LabellingTask] = {}
    for record in records:
        shown = without(record, lambda name: name in _OF_ANSWER or name.startswith("_"))
        content = without(shown, lambda name: name == "meta").values
        key = json.dumps([record.values.get("_task_hash"), content], sort_keys=True, default=str)
        annotator = record.values.get("_annotator_id") or record.values.get("_session_id")
        task = tasks.setdefault(key, LabellingTask(shown))
        task.add("answer", _vote(record.values, options), annotator)
    return by_majority(tasks.values(), options)


def _chosen(task: Cells, options: ReadOptions) -> list[object]:
    """List the accepted options, by their texts where those say yes or no, or else their ids."""
    texts = {
        as_text(each.get("id")): as_text(each.get("text")) for each in objects(task.get("options"))
    }
    ids = [*map(as_text, listed(task.get("accept")))]
    if texts.keys() & options.positive_label or options.threshold is not None:
        return [*ids]
    is_told = any(is_label(text) or text in options.positive_label for text in texts.values())
    return [texts.get(each, each) if is_told else each for each in ids]


def _vote(task: Cells, options: ReadOptions) -> object:
    answer, label, positive = task.get("answer"), as_text(task.get("label")), options.positive_label
    if answer not in ("accept", "reject"):
        return None
    if is_among("accept", positive) or is_among("reject", positive):
        return answer
    if listed(task.get("options")) or listed(task.get("accept")):
        return _chosen(task, options) if answer == "accept" else None
    if not positive:
        return "match" if (answer == "accept") == (meaning(label) != 0) else "no match"
    if answer == "accept":
        return label or answer
    # That a pair is not of one class makes it a match only if there is no third.
    if is_among(label, positive):
        return f"not {label}"
    return None if meaning(label) is None else positive[0]
