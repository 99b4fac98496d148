"""Prodigy's `db-out`: a line for each answer, which accepts, rejects or ignores a task.

What is accepted is a choice among `options`, or the task's `label`, or else that the texts match.
"""

import json

from lnrc.config.dataset import ReadOptions
from lnrc.data.layouts.records import Record, Unfolded, Values, listed, objects, without
from lnrc.data.layouts.votes import Task, by_majority
from lnrc.data.readers.labels import is_label, is_same, meaning
from lnrc.data.readers.nested import as_text
from lnrc.utils.errors import InputError, option

NAME = "Prodigy"
_OF_ANSWER = {"answer", "accept", "options", "config", "label", "score", "flagged", "versions"}


def fits(head: list[Values], options: ReadOptions) -> bool:
    """Look for an answer beside one of Prodigy's hashes."""
    return any("answer" in task and {"_task_hash", "_input_hash"} & task.keys() for task in head)


def unfold(records: list[Record], options: ReadOptions) -> Unfolded | None:
    """Merge the answers that several sessions gave to one task."""
    asked = {as_text(record.values.get("label")) for record in records} - {""}
    unknown = sorted(label for label in asked if meaning(label) is None)
    if len(unknown) > 1 and options.positive_label is None and options.label_column is None:
        raise InputError(
            f"Its tasks ask about {', '.join(unknown[:6])}. "
            f"Name the one that means a match with {option('positive_label')}."
        )
    tasks: dict[str, Task] = {}
    for record in records:
        shown = without(record, lambda name: name in _OF_ANSWER or name.startswith("_"))
        content = without(shown, lambda name: name == "meta").values
        key = json.dumps([record.values.get("_task_hash"), content], sort_keys=True, default=str)
        tasks.setdefault(key, Task(shown)).add("answer", _vote(record.values, options))
    return by_majority(tasks.values(), options)


def _chosen(task: Values, options: ReadOptions) -> list[object]:
    """List the accepted options, by their texts where those say yes or no, or else their ids."""
    texts = {
        as_text(each.get("id")): as_text(each.get("text")) for each in objects(task.get("options"))
    }
    ids = [*map(as_text, listed(task.get("accept")))]
    if options.positive_label in texts or options.threshold is not None:
        return [*ids]
    is_told = options.positive_label in texts.values() or any(map(is_label, texts.values()))
    return [texts.get(each, each) if is_told else each for each in ids]


def _vote(task: Values, options: ReadOptions) -> object:
    answer, label, positive = task.get("answer"), as_text(task.get("label")), options.positive_label
    if answer not in ("accept", "reject"):
        return None
    if is_same("accept", positive) or is_same("reject", positive):
        return answer
    if listed(task.get("options")) or listed(task.get("accept")):
        return _chosen(task, options) if answer == "accept" else None
    if positive is None:
        return "match" if (answer == "accept") == (meaning(label) != 0) else "no match"
    if answer == "accept":
        return label or answer
    # That a pair is not of one class makes it a match only if there is no third.
    if is_same(label, positive):
        return f"not {positive}"
    return None if meaning(label) is None else positive
