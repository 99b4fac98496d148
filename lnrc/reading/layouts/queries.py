"""A query with its matches and non-matches, each in a column of its own or in a list.

As in `anchor, positive, negative`, in `query, pos, neg`, or in `query, answer, negative_1, …`.
"""

import json
from dataclasses import replace

from lnrc.reading.formats.nested import as_text, column_names
from lnrc.reading.labels import is_label
from lnrc.reading.layouts.records import Cells, ExtractedPairs, Records, listed
from lnrc.reading.names import ANY_LABEL, columns_named, made_distinct, query_role, text_couples
from lnrc.reading.values import are_categories, is_coded, is_number, is_prose, mostly
from lnrc.utils.errors import InputError, option

_TEXT, _LABEL = "candidate", "label"


def with_non_matches(records: Records) -> ExtractedPairs | None:
    """Look for texts under a name for non-matches, unless the options name the columns."""
    head, is_told = records.head, records.options.text_columns or records.options.label_column
    if is_told or not any(_texts_under(name, head) for name in _with_role("non-match", head)):
        return None
    return _pairs(records) if _with_role("match", head) or not _is_labelled(head) else None


def matches_alone(records: Records) -> ExtractedPairs | None:
    """Look for a query with its matches and nothing that could label them. They get no label."""
    head, is_told = records.head, records.options.text_columns or records.options.label_column
    has_texts = any(usual for *_, usual in text_couples(records.names))
    is_plain = is_told or has_texts or columns_named(records.names, *ANY_LABEL)
    if is_plain or not _with_role("match", head) or _is_labelled(head):
        return None
    pairs = _pairs(records)
    return replace(pairs, records=[r.without(_LABEL.__eq__) for r in pairs.records], label=None)


def _pairs(records: Records) -> ExtractedPairs:
    """Pair the query with each match, and then with each non-match."""
    rows = records.rows
    matches, non_matches = _with_role("match", rows), _with_role("non-match", rows)
    names = [name for name in column_names(rows) if name not in matches + non_matches]
    query, *unnamed_match = _leading_texts(names, rows, 1 if matches else 2)
    label_of = dict.fromkeys(matches or unnamed_match, 1) | dict.fromkeys(non_matches, 0)
    kept = {n: made_distinct([n], "input_", (_TEXT, _LABEL))[0] for n in names if n not in label_of}
    pairs = []
    for record in records.all:
        values = record.values
        shared = {title: _as_cell(values[name]) for name, title in kept.items() if name in values}
        found: list[tuple[str, int | None]] = [
            (text, label_of[name]) for name in label_of for text in _texts(values.get(name))
        ]
        # A row with no candidate stays, as a pair with a blank text and no verdict.
        for text, label in found or [("", None)]:
            pairs.append(record._replace(values=shared | {_TEXT: text, _LABEL: label}))
    return ExtractedPairs(pairs, _LABEL, (kept[query], _TEXT), by_query=True)


def _with_role(role: str, rows: list[Cells]) -> list[str]:
    """Name the columns of matches, or of non-matches. Counts and flags are not texts."""
    named = (name for name in column_names(rows) if query_role(name) == role)
    columns = {name: _texts_under(name, rows) for name in named}
    return [
        n for n, own in columns.items() if not mostly(own, lambda v: is_number(v) or is_label(v))
    ]


def _is_labelled(rows: list[Cells]) -> bool:
    """Whether some column is named as a label is, or holds yes and no."""
    names = column_names(rows)
    columns = (_texts_under(name, rows) for name in names)
    has_verdicts = any(mostly(own, is_label) and are_categories(own) for own in columns)
    return has_verdicts or bool(columns_named(names, "label"))


def _texts_under(name: str, rows: list[Cells]) -> list[str]:
    """List the first texts of a column."""
    return [text for row in rows[:200] for text in _texts(row.get(name))]


def _leading_texts(names: list[str], rows: list[Cells], count: int) -> list[str]:
    """Find the query, and after it the match if no column is named for that."""
    texts = [n for n in names if (own := _texts_under(n, rows)) and not mostly(own, is_coded)]
    prose = [name for name in texts if mostly(_texts_under(name, rows), is_prose)]
    for found in ([name for name in texts if query_role(name) == "query"], prose, texts):
        if len(found) == count:
            return sorted(found, key=lambda name: query_role(name) != "query")
    raise InputError(
        f"It has candidates for a query, but which are the query and its match, among "
        f"{', '.join(texts) or 'no other text'}? Call them `query` and `positive`, or name two "
        f"plain texts with {option('text_columns')}."
    )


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
