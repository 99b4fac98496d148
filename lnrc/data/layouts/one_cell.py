"""Both texts of a pair in one cell, with a line break, a tab or `[SEP]` between them."""

import re

from lnrc.config.dataset import ReadOptions
from lnrc.data.layouts.records import Record, Unfolded, Values, column_names
from lnrc.data.readers.nested import as_text
from lnrc.data.readers.values import are_categories, is_coded, most

NAME = "both texts in one cell"
_BREAK = re.compile(r"\s*(?:[\n\t]|\\n|\[SEP\])\s*")


def fits(head: list[Values], options: ReadOptions) -> bool:
    """Look for a single column of texts, most of which have two parts."""
    return not options.text_columns and _column(head) is not None


def unfold(records: list[Record], options: ReadOptions) -> Unfolded | None:
    """Add the two parts to each record. One with more or fewer gets none, and so is rejected."""
    if (name := _column([record.values for record in records[:1000]])) is None:
        return None
    texts, split = (f"{name} (first)", f"{name} (second)"), []
    for record in records:
        parts = _BREAK.split(as_text(record.values.get(name)))
        added = dict(zip(texts, parts, strict=True)) if len(parts) == 2 else {}
        split.append(record._replace(values=record.values | added))
    return Unfolded(split, texts=texts, only_joins=True)


def _column(rows: list[Values]) -> str | None:
    columns = {name: [as_text(row.get(name)) for row in rows] for name in column_names(rows)}
    texts = [n for n, own in columns.items() if not (most(own, is_coded) or are_categories(own))]
    has_two = len(texts) == 1 and most(columns[texts[0]], lambda v: len(_BREAK.split(v)) == 2)
    return texts[0] if has_two else None
