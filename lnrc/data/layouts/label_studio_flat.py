"""Label Studio's CSV, TSV and JSON-MIN exports: a row for each annotation, under its task's id."""

import json
from contextlib import suppress

from lnrc.config.dataset import ReadOptions
from lnrc.data.layouts.records import Record, Unfolded, Values, without
from lnrc.data.layouts.votes import Task, by_majority

NAME = "Label Studio, a row for each annotation"
_OF_ANNOTATION = {
    "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement",
    "was_cancelled",
}  # fmt: skip


def fits(head: list[Values], options: ReadOptions) -> bool:
    """Look for the columns that every such export has."""
    return any({"id", "annotation_id", "annotator"} <= row.keys() for row in head)


def unfold(records: list[Record], options: ReadOptions) -> Unfolded | None:
    """Merge the rows of each task."""
    # Nothing marks the column of answers. But what a task has before any annotation is its data.
    waiting = (record.values for record in records if not _is_annotated(record.values))
    data = {name for row in waiting for name, value in row.items() if value not in (None, "")}
    tasks: dict[str, Task] = {}
    for record in records:
        shown = without(record, _OF_ANNOTATION.__contains__)
        task = tasks.setdefault(str(record.values.get("id", "")) or f"#{record.line}", Task(shown))
        if str(record.values.get("was_cancelled")).lower() != "true":
            for name, value in shown.values.items():
                if name != "id" and (name not in data or name == options.label_column):
                    task.add(name, _decoded(value))
    return by_majority(tasks.values(), options)


def _is_annotated(row: Values) -> bool:
    return row.get("annotation_id") not in (None, "")


def _decoded(value: object) -> object:
    """Several choices are written as JSON within the cell."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.startswith('{"choices"'):
            return json.loads(value)
    return value
