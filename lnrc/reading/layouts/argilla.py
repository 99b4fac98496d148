"""Argilla's records: nested as `to_json` writes them, or flattened as on the Hugging Face hub.

Suggestions, drafts and discarded responses are no one's answer.
"""

import re
from collections.abc import Iterator
from itertools import zip_longest

from lnrc.config.dataset import ReadOptions
from lnrc.reading.layouts.records import (
    Cells,
    ExtractedPairs,
    NamedRecord,
    listed,
    objects,
    without,
)
from lnrc.reading.layouts.votes import LabellingTask, by_majority

NAME = "Argilla"
_FLATTENED = re.compile(r"(.+?)(\.responses|[.-]suggestion)([.-].+)?")
_SURE_SIGN = re.compile(r"\.responses$|[.-]suggestion[.-](agent|score|metadata)$")
_BOOKKEEPING = {
    "responses", "suggestions", "status", "vectors", "_server_id", "inserted_at", "updated_at",
}  # fmt: skip


def fits(head: list[Cells], options: ReadOptions) -> bool:
    """Look for `fields` beside responses or suggestions, or for columns named after those."""
    if any(map(_SURE_SIGN.search, head[0])) or _is_legacy(head[0]):
        return True
    return any(
        isinstance(record.get("fields"), dict) and {"responses", "suggestions"} & record.keys()
        for record in head
    )


def extract_pairs(records: list[NamedRecord], options: ReadOptions) -> ExtractedPairs | None:
    """Give each record the majority of its submitted responses."""
    return by_majority(map(_task, records), options)


def _is_legacy(values: Cells) -> bool:
    """Whether a record is a `TextClassificationRecord`, which has one annotation."""
    return {"inputs", "prediction", "annotation"} <= values.keys()


def _task(record: NamedRecord) -> LabellingTask:
    values = record.values
    if _is_legacy(values):
        task = LabellingTask(without(record, lambda name: name not in ("id", "inputs", "metadata")))
        task.add(
            "annotation", values["annotation"] if values.get("status") != "Discarded" else None
        )
        return task
    questions = {found[1] for name in values if (found := _FLATTENED.fullmatch(name))}
    hidden = _BOOKKEEPING | questions
    task = LabellingTask(without(record, lambda name: name in hidden or _FLATTENED.fullmatch(name)))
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
