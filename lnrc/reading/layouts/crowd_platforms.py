"""Results from MTurk and Toloka: a row for each assignment, with a prefix on each column's name.

Rejected assignments, and Toloka's `GOLDEN:` control answers, are no one's answer.
"""

import json
import re
from dataclasses import replace

from lnrc.config.dataset import ReadOptions
from lnrc.reading.formats.nested import as_text
from lnrc.reading.layouts.records import Cells, ExtractedPairs, NamedRecord, column_names, without
from lnrc.reading.layouts.votes import LabellingTask, by_majority

NAME = "MTurk or Toloka"
_SHOWN, _ANSWER = re.compile(r"(?i)input[.:]"), re.compile(r"(?i)answer\.|output:")
_STATUS = re.compile(r"(?i)assignment:?status")
_WORKER = re.compile(r"(?i)(assignment:)?worker_?id")


def fits(head: list[Cells], options: ReadOptions) -> bool:
    """Look for `Input.` and `Answer.` columns, or for `INPUT:` and `OUTPUT:`."""
    names = column_names(head)
    return any(map(_SHOWN.match, names)) and any(map(_ANSWER.match, names))


def extract_pairs(records: list[NamedRecord], options: ReadOptions) -> ExtractedPairs | None:
    """Give each task the majority of its assignments."""
    tasks: dict[str, LabellingTask] = {}
    for record in records:
        shown = without(record, lambda name: not (_SHOWN.match(name) or name == "HITId"))
        task = tasks.setdefault(json.dumps(shown.values, default=str), LabellingTask(shown))
        statuses = [as_text(v).lower() for k, v in record.values.items() if _STATUS.fullmatch(k)]
        is_rejected = "rejected" in statuses or bool(as_text(record.values.get("Reject")))
        worker = next((v for k, v in record.values.items() if _WORKER.fullmatch(k)), "")
        for name in filter(_ANSWER.match, record.values):
            value = None if is_rejected else record.values[name]
            task.add(name, value, record.values.get(options.annotator_column or "", worker))
    extracted = by_majority(tasks.values(), options)
    match [name for name in column_names(r.values for r in records[:1]) if _SHOWN.match(name)]:
        case [first, second] if extracted and not options.text_columns:
            return replace(extracted, texts=(first, second))
    return extracted
