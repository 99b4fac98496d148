"""Argilla's records: nested as `to_json` writes them, or flattened as on the Hugging Face hub.

Suggestions, drafts and discarded responses are no one's answer.
"""

import re
from collections.abc import Iterator
from itertools import zip_longest

from lnrc.reading.layouts.records import (
    Cells,
    ExtractedPairs,
    NamedRecord,
    Records,
    listed,
    objects,
)
from lnrc.reading.layouts.votes import LabellingTask, by_majority

_FLATTENED = re.compile(r"(.+?)(\.responses|[.-]suggestion)([.-].+)?")
_SURE_SIGN = re.compile(r"\.responses$|[.-]suggestion[.-](agent|score|metadata)$")
_BOOKKEEPING = {
    "responses", "suggestions", "status", "vectors", "_server_id", "inserted_at", "updated_at",
}  # fmt: skip
# The columns of a `TextClassificationRecord`, which has one annotation.
_OF_CLASSIFICATION = {"inputs", "prediction", "annotation"}


def extract_pairs(records: Records) -> ExtractedPairs | None:
    """Look for `fields` beside responses or suggestions, or for columns named after those."""
    is_nested = any(
        isinstance(row.get("fields"), dict) and {"responses", "suggestions"} & row.keys()
        for row in records.head
    )
    first = records.head[0].keys()
    fits = is_nested or any(map(_SURE_SIGN.search, first)) or first >= _OF_CLASSIFICATION
    return by_majority(map(_task, records.all), records.options) if fits else None


def _task(record: NamedRecord) -> LabellingTask:
    values = record.values
    if values.keys() >= _OF_CLASSIFICATION:
        task = LabellingTask(record.without(lambda name: name not in ("id", "inputs", "metadata")))
        is_discarded = values.get("status") == "Discarded"
        task.add("annotation", None if is_discarded else values["annotation"])
        return task
    questions = {found[1] for name in values if (found := _FLATTENED.fullmatch(name))}
    hidden = _BOOKKEEPING | questions
    task = LabellingTask(record.without(lambda name: name in hidden or _FLATTENED.fullmatch(name)))
    # Where a response has no status of its own, only a record that is done vouches for it.
    assumed = "draft" if values.get("status") in ("pending", "discarded") else "submitted"
    for question, answer, status, user in _responses(values, sorted(questions)):
        task.add(question, answer if (status or assumed) == "submitted" else None, user)
    return task


def _responses(values: Cells, flattened: list[str]) -> Iterator[tuple[object, ...]]:
    """Yield each response's question, value, status and user, as version 2 or 1 writes them."""

    def about(response: Cells) -> tuple[object, object]:
        return response.get("status"), response.get("user_id")

    nested = values.get("responses")
    if isinstance(nested, dict):
        for question, responses in nested.items():
            yield from ((question, r.get("value"), *about(r)) for r in objects(responses))
    else:
        for response in objects(nested):
            for question, answer in (response.get("values") or {}).items():
                yield question, answer, *about(response)
    for question in flattened:
        ends = "", ".status", ".users"
        columns = (listed(values.get(f"{question}.responses{end}")) for end in ends)
        yield from ((question, *response) for response in zip_longest(*columns))
        for response in objects(values.get(question)):
            yield question, response.get("value"), *about(response)
