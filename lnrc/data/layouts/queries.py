"""A query with its matches and non-matches, each in a column of its own or in a list.

As in `anchor, positive, negative`, in `query, pos, neg`, or in `negative_1` to `negative_n`.
"""

import json
from collections.abc import Iterable

from lnrc.config.dataset import ReadOptions
from lnrc.data.layouts.records import Record, Unfolded, Values, listed
from lnrc.data.readers.labels import is_label
from lnrc.data.readers.names import query_role, unused
from lnrc.data.readers.nested import as_text
from lnrc.data.readers.values import is_coded, is_number, is_prose, most
from lnrc.utils.errors import InputError, option

NAME = "a query with matches and non-matches"


def fits(head: list[Values], options: ReadOptions) -> bool:
    """Look for texts under names for matches and for non-matches, unless columns are named."""
    is_free = not (options.text_columns or options.label_column)
    return is_free and all(candidates(head, label) for label in (1, 0))


def unfold(records: list[Record], options: ReadOptions) -> Unfolded:
    """Pair the query with each match, and then with each non-match."""
    rows = [record.values for record in records]
    label_of = {name: label for label in (1, 0) for name in candidates(rows, label)}
    names = [name for name in _names(rows) if name not in label_of]
    query = _query(names, rows)
    text, label = (unused(name, names, "pair_") for name in ("candidate", "label"))
    pairs = []
    for record in records:
        kept = {k: _as_cell(v) for k, v in record.values.items() if k not in label_of}
        found = [
            {text: each, label: label_of[name]}
            for name in label_of
            for each in _texts(record.values.get(name))
        ]
        # With no candidate the record lacks a text, and is rejected for that.
        pairs += [record._replace(values=kept | pair) for pair in found or [{}]]
    return Unfolded(pairs, label, (query, text), by_query=True)


def candidates(rows: list[Values], label: int) -> list[str]:
    """Name the columns that hold matches, for 1, or non-matches. Counts and flags are not texts."""
    named = (name for name in _names(rows) if query_role(name) == ("non-match", "match")[label])
    return [n for n in named if not most(_column(rows, n), lambda v: is_number(v) or is_label(v))]


def _query(names: list[str], rows: list[Values]) -> str:
    texts = [name for name in names if not most(_column(rows, name), is_coded)]
    for found in (
        [name for name in texts if query_role(name) == "query"],
        [name for name in texts if most(_column(rows, name), is_prose)],
        texts,
    ):
        if len(found) == 1:
            return found[0]
    raise InputError(
        f"It has matches and non-matches, but which is their query, among "
        f"{', '.join(texts) or 'no other text'}? Call that column `query`, or name two plain "
        f"texts with {option('text_columns')}."
    )


def _names(rows: Iterable[Values]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _column(rows: list[Values], name: str) -> list[str]:
    return [text for row in rows[:200] for text in _texts(row.get(name))]


def _texts(cell: object) -> list[str]:
    """List a cell's texts. A passage may be an object with a title and a text."""

    def text_of(value: object) -> str:
        if not isinstance(value, dict):
            return as_text(value)
        parts = [value[key] for key in ("title", "text") if "text" in value and key in value]
        words = parts or [part for part in value.values() if not is_coded(as_text(part))]
        return " ".join(filter(None, map(as_text, words)))

    return [text for text in map(text_of, listed(cell)) if text]


def _as_cell(value: object) -> object:
    is_nested = isinstance(value, list | dict)
    return json.dumps(value, ensure_ascii=False, default=str) if is_nested else value
