"""Both texts of a pair in one cell, with a line break, a tab or `[SEP]` between them."""

import re

from lnrc.config.dataset import ReadOptions
from lnrc.reading.formats.nested import as_text
from lnrc.reading.layouts.records import Cells, ExtractedPairs, NamedRecord, column_names
from lnrc.reading.values import are_categories, is_coded, mostly

NAME = "both texts in one cell"
_BREAK = re.compile(r"\s*(?:[\n\t]|\\n|\[SEP\])\s*")


def fits(head: list[Cells], options: ReadOptions) -> bool:
    """Look for a single column of texts, most of which have two parts."""
    return not options.text_columns and _column(head) is not None


def extract_pairs(records: list[NamedRecord], options: ReadOptions) -> ExtractedPairs | None:
    """Add the two parts to each record. One with more or fewer gets none, and so is rejected."""
    if (name := _column([record.values for record in records[:1000]])) is None:
        return None
    texts, split = (f"{name} (first)", f"{name} (second)"), []
    for record in records:
        parts = _BREAK.split(as_text(record.values.get(name)))
        added = dict(zip(texts, parts, strict=True)) if len(parts) == 2 else {}
        split.append(record._replace(values=record.values | added))
    return ExtractedPairs(split, texts=texts, only_joins=True)


def _column(rows: list[Cells]) -> str | None:
    columns = {name: [as_text(row.get(name)) for row in rows] for name in column_names(rows)}
    texts = [n for n, own in columns.items() if not (mostly(own, is_coded) or are_categories(own))]
    has_two = len(texts) == 1 and mostly(columns[texts[0]], lambda v: len(_BREAK.split(v)) == 2)
    return texts[0] if has_two else None
