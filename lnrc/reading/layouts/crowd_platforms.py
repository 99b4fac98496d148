"""Results from MTurk and Toloka: a row for each assignment, with a prefix on each column's name.

Rejected assignments, and Toloka's `GOLDEN:` control answers, are no one's answer.
"""

import json
import re
from dataclasses import replace

from lnrc.reading.formats.nested import as_text, flatten
from lnrc.reading.layouts.records import ExtractedPairs, Records, objects
from lnrc.reading.layouts.votes import LabellingTask, by_majority

_SHOWN, _ANSWER = re.compile(r"(?i)input[.:]"), re.compile(r"(?i)answer\.|output:")
_STATUS = re.compile(r"(?i)assignment:?status")
_WORKER = re.compile(r"(?i)(assignment:)?worker_?id")


def extract_pairs(records: Records) -> ExtractedPairs | None:
    """Look for `Input.` and `Answer.` columns, or for `INPUT:` and `OUTPUT:`."""
    inputs, options = [*filter(_SHOWN.match, records.names)], records.options
    if not (inputs and any(map(_ANSWER.match, records.names))):
        return None
    tasks: dict[str, LabellingTask] = {}
    for record in records.all:
        shown = record.without(lambda name: not (_SHOWN.match(name) or name == "HITId"))
        task = tasks.setdefault(json.dumps(shown.values, default=str), LabellingTask(shown))
        statuses = [as_text(v).lower() for k, v in record.values.items() if _STATUS.fullmatch(k)]
        is_rejected = "rejected" in statuses or bool(as_text(record.values.get("Reject")))
        worker = next((v for k, v in record.values.items() if _WORKER.fullmatch(k)), "")
        worker = record.values.get(options.annotator_column) if options.annotator_column else worker
        for name in filter(_ANSWER.match, record.values):
            task.add(name, None if is_rejected else _chosen(record.values[name]), worker)
    extracted = by_majority(tasks.values(), options)
    if extracted and len(inputs) == 2 and not options.text_columns:
        return replace(extracted, texts=(inputs[0], inputs[1]))
    return extracted


def _chosen(answer: object) -> object:
    """Read radio buttons, as in `[{"same": {"yes": true, "no": false}}]`, as the one that is on."""
    fields = flatten(objects(f"[{answer}]" if str(answer).startswith('{"') else answer))
    if sum(value in ("True", "False") for value in fields.values()) < 2:
        return answer
    on = (path.removesuffix(".on") for path, value in fields.items() if value == "True")
    return [path.rpartition(".")[2] for path in on]
