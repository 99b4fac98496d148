"""Label Studio's exports: JSON with a record for each task, and the others with one an annotation.

Predictions, drafts and cancelled annotations are no one's answer.
"""

import json
import re
from collections import defaultdict
from contextlib import suppress

from lnrc.reading.formats.nested import as_text
from lnrc.reading.layouts import votes
from lnrc.reading.layouts.records import ExtractedPairs, NamedRecord, Records, free_texts, objects
from lnrc.reading.layouts.votes import LabellingTask, by_majority
from lnrc.reading.names import ANY_LABEL, columns_named
from lnrc.reading.values import are_categories, is_number, mostly

_KINDS_OF_ANSWER = "choices", "rating", "number", "taxonomy"
_OF_ANNOTATION = {
    "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement",
    "was_cancelled",
}  # fmt: skip
_NO_ANSWER = re.compile(r"(?i)^id$|pred|suggest")
_ABOUT_THE_PAIR = re.compile(r"(?i).*(source|split|lang|topic|categ|domain|batch|id$|date|time)")


def from_tasks(records: Records) -> ExtractedPairs | None:
    """Look for `data` beside annotations, which old versions call completions, or predictions."""
    lists = {"annotations", "completions", "predictions"}
    fits = any(isinstance(row.get("data"), dict) and lists & row.keys() for row in records.head)
    return by_majority(map(_task, records.all), records.options) if fits else None


def _task(record: NamedRecord) -> LabellingTask:
    task = LabellingTask(record.without(lambda name: name not in ("id", "data", "meta")))
    for annotation in objects(record.values.get("annotations") or record.values.get("completions")):
        if not (annotation.get("was_cancelled") or annotation.get("skipped")):
            by = annotation.get("completed_by"), annotation.get("updated_at")
            for result in objects(annotation.get("result")):
                for value in objects(result.get("value")):
                    for kind in value.keys() & _KINDS_OF_ANSWER:
                        task.add(result.get("from_name", "label"), value[kind], *by)
    return task


def from_annotations(records: Records) -> ExtractedPairs | None:
    """Look for the columns of a CSV, TSV or JSON-MIN export, and merge the rows of each task."""
    if not any({"id", "annotation_id", "annotator"} <= row.keys() for row in records.head):
        return None
    # Nothing marks the column of answers. But what a task has before any annotation is its data.
    waiting = (row for row in records.rows if row.get("annotation_id") in (None, ""))
    data = {name for row in waiting for name, value in row.items() if value not in (None, "")}
    texts = [name for name, own in free_texts(records.rows).items() if all(own)]
    options, tasks, with_id = records.options, [], defaultdict[str, list[LabellingTask]](list)
    for record in records.all:
        shown, row = record.without(_OF_ANNOTATION.__contains__), record.values
        earlier = with_id[as_text(row.get("id")) or f"#{record.line}"]
        task = next((each for each in earlier if _is_same(each.shown, shown, texts)), None)
        if task is None:
            earlier.append(task := LabellingTask(shown))
            tasks.append(task)
        if str(row.get("was_cancelled")).lower() != "true":
            for name, value in shown.values.items():
                if name == options.label_column or not (name in data or _NO_ANSWER.search(name)):
                    task.add(name, _decoded(value), row.get("annotator"), row.get("updated_at"))
    extracted = by_majority(tasks, options)
    if extracted and extracted.label and options.needs_labels and not options.label_column:
        _refuse_imported_label(extracted.label, tasks)
    return extracted


def _refuse_imported_label(chosen: str, tasks: list[LabellingTask]) -> None:
    """Ask which column has the answers, if the chosen one may have been imported with the tasks.

    An imported label never differs between the annotations of one task.
    """
    answered = (each for task in tasks for each in task.answers.items())
    varying = {name for name, answers in answered if len({each.value for each in answers}) > 1}
    is_named_as_label = columns_named([chosen], *ANY_LABEL)
    rivals = [
        name
        for name, given in votes.answers_by_question(tasks).items()
        if name != chosen and len(set(given)) > 1 and are_categories(given)
        if name in varying
        or votes.may_be_verdicts(given)
        or (is_named_as_label and (mostly(given, is_number) or not _ABOUT_THE_PAIR.match(name)))
    ]
    if rivals and chosen not in varying:
        raise votes.which_answers([chosen, *rivals])


def _is_same(one: NamedRecord, other: NamedRecord, texts: list[str]) -> bool:
    """Ids repeat in exports that were joined, so the texts must agree too. A remark need not."""
    agreeing = sum(one.values.get(name) == other.values.get(name) for name in texts)
    return agreeing >= min(2, len(texts))


def _decoded(value: object) -> object:
    """Several choices are written as JSON within the cell."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.startswith('{"choices"'):
            return json.loads(value)
    return value
