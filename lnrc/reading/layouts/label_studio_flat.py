"""Label Studio's CSV, TSV and JSON-MIN exports: a row for each annotation, under its task's id."""

import json
import re
from collections import defaultdict
from contextlib import suppress

from lnrc.config.dataset import ReadOptions
from lnrc.reading.formats.nested import as_text
from lnrc.reading.layouts.records import Cells, ExtractedPairs, NamedRecord, column_names, without
from lnrc.reading.layouts.votes import LabellingTask, by_majority, may_be_verdicts, which_answers
from lnrc.reading.names import label_columns
from lnrc.reading.values import are_categories, is_coded, is_number, mostly

NAME = "Label Studio, a row for each annotation"
_OF_ANNOTATION = {
    "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement",
    "was_cancelled",
}  # fmt: skip
_NO_ANSWER = re.compile(r"(?i)^id$|pred|suggest")


_ABOUT_THE_PAIR = re.compile(r"(?i).*(source|split|lang|topic|categ|domain|batch|id$|date|time)")


def fits(head: list[Cells], options: ReadOptions) -> bool:
    """Look for the columns that every such export has."""
    return any({"id", "annotation_id", "annotator"} <= row.keys() for row in head)


def extract_pairs(records: list[NamedRecord], options: ReadOptions) -> ExtractedPairs | None:
    """Merge the rows of each task."""
    # Nothing marks the column of answers. But what a task has before any annotation is its data.
    waiting = (record.values for record in records if not _is_annotated(record.values))
    data = {name for row in waiting for name, value in row.items() if value not in (None, "")}
    texts = _text_columns([record.values for record in records])
    tasks, with_id = [], defaultdict[str, list[LabellingTask]](list)
    for record in records:
        shown = without(record, _OF_ANNOTATION.__contains__)
        earlier = with_id[as_text(shown.values.get("id")) or f"#{record.line}"]
        task = next((each for each in earlier if _is_same(each.shown, shown, texts)), None)
        if task is None:
            earlier.append(task := LabellingTask(shown))
            tasks.append(task)
        if str(record.values.get("was_cancelled")).lower() != "true":
            for name, value in shown.values.items():
                if name == options.label_column or not (name in data or _NO_ANSWER.search(name)):
                    task.add(name, _decoded(value), record.values.get("annotator"))
    extracted = by_majority(tasks, options)
    if extracted and extracted.label and options.needs_labels and not options.label_column:
        _refuse_imported_label(extracted.label, tasks)
    return extracted


def _refuse_imported_label(chosen: str, tasks: list[LabellingTask]) -> None:
    """Ask which column has the answers, if the chosen one may have been imported with the tasks.

    An imported label never differs between the annotations of one task.
    """
    every, varying = defaultdict[str, list[str]](list), set()
    for task in tasks:
        for name, answers in task.answers.items():
            given = [answer.value for answer in answers]
            every[name] += given
            varying |= {name} if len(set(given)) > 1 else set()
    is_named_as_label = any(label_columns([chosen]))
    rivals = [
        name
        for name, given in every.items()
        if name != chosen and len(set(given)) > 1 and are_categories(given)
        if name in varying
        or may_be_verdicts(given)
        or (is_named_as_label and (mostly(given, is_number) or not _ABOUT_THE_PAIR.match(name)))
    ]
    if rivals and chosen not in varying:
        raise which_answers([chosen, *rivals])


def _text_columns(rows: list[Cells]) -> list[str]:
    columns = {name: [as_text(row.get(name)) for row in rows] for name in column_names(rows)}
    coded = {name for name, own in columns.items() if mostly(own, is_coded) or not all(own)}
    return [name for name, own in columns.items() if name not in coded and not are_categories(own)]


def _is_same(one: NamedRecord, other: NamedRecord, texts: list[str]) -> bool:
    """Ids repeat in exports that were joined, so the texts must agree too. A remark need not."""
    agreeing = sum(one.values.get(name) == other.values.get(name) for name in texts)
    return agreeing >= min(2, len(texts))


def _is_annotated(row: Cells) -> bool:
    return row.get("annotation_id") not in (None, "")


def _decoded(value: object) -> object:
    """Several choices are written as JSON within the cell."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.startswith('{"choices"'):
            return json.loads(value)
    return value
