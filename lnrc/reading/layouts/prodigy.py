"""Prodigy's `db-out`: a line for each answer, which accepts, rejects or ignores a task.

What is accepted is a choice among `options`, or the task's `label`, or else that the texts match.
"""

import json

from lnrc.config.dataset import ReadOptions
from lnrc.reading.formats.nested import as_text, column_names
from lnrc.reading.labels import is_among, is_label, meaning
from lnrc.reading.layouts.records import Cells, ExtractedPairs, Records, listed, objects
from lnrc.reading.layouts.votes import LabellingTask, by_majority
from lnrc.utils.errors import InputError, option

_OF_ANSWER = {"answer", "accept", "options", "config", "label", "score", "flagged", "versions"}
_HASHES, _ANSWERS = {"_task_hash", "_input_hash"}, {"accept", "reject", "ignore"}


def extract_pairs(records: Records) -> ExtractedPairs | None:
    """Look for an answer beside a hash, or for a column of answers. Merge those of each task."""
    is_hashed = any("answer" in row and _HASHES & row.keys() for row in records.head)
    if not is_hashed and _answer_column(records.head) is None:
        return None
    column, options = _answer_column(records.rows) or "answer", records.options
    asked = {as_text(row.get("label")) for row in records.rows if column != "label"} - {""}
    unknown = sorted(label for label in asked if meaning(label) is None)
    is_told = options.positive_label or options.label_column or not options.needs_labels
    if len(unknown) > 1 and not is_told:
        raise InputError(
            f"Its tasks ask about {', '.join(unknown[:6])}. "
            f"Name the one that means a match with {option('positive_label')}."
        )
    tasks: dict[str, LabellingTask] = {}
    for record in records.all:
        row = _as_task(record.values, column)
        shown = record._replace(values=row).without(lambda n: n in _OF_ANSWER or n.startswith("_"))
        content = row.get("_task_hash"), shown.without("meta".__eq__).values
        key = json.dumps(content, sort_keys=True, default=str)
        task = tasks.setdefault(key, LabellingTask(shown))
        task.add("answer", _vote(row, options), row.get("_annotator_id") or row.get("_session_id"))
    question = "answer" if options.label_column == column else None
    return by_majority(tasks.values(), options, question)


def _answer_column(rows: list[Cells]) -> str | None:
    """Find a column of accept and reject. Beside a `label` that varies, it must be `answer`."""
    label_varies = len({as_text(row.get("label")) for row in rows}) > 1
    for name in ["answer"] if label_varies else column_names(rows):
        words = {as_text(row.get(name)).lower() for row in rows} - {""}
        if words and words <= _ANSWERS:
            return name
    return None


def _as_task(row: Cells, column: str) -> Cells:
    """Put the answer under `answer`. A diff task has its two texts under `accept` and `reject`."""
    task = dict(row)
    task["answer"] = as_text(task.pop(column, "")).lower()
    if isinstance(task.get("accept"), dict) and isinstance(task.get("reject"), dict):
        task |= {"text_a": task.pop("accept").get("text"), "text_b": task.pop("reject").get("text")}
    return task


def _chosen(task: Cells, options: ReadOptions) -> list[str]:
    """List the accepted options, by their texts where those say yes or no, or else their ids."""
    offered = objects(task.get("options"))
    texts = {as_text(each.get("id")): as_text(each.get("text")) for each in offered}
    ids = [*map(as_text, listed(task.get("accept")))]
    if texts.keys() & options.positive_label or options.threshold is not None:
        return ids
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
