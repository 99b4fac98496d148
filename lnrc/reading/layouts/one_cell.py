"""Both texts of a pair in one cell, with a line break, a tab or `[SEP]` between them."""

import re

from lnrc.reading.formats.nested import as_text
from lnrc.reading.layouts.records import ExtractedPairs, Records, free_texts
from lnrc.reading.values import mostly

_BREAK = re.compile(r"\s*(?:[\n\t]|\\n|\[SEP\])\s*")


def extract_pairs(records: Records) -> ExtractedPairs | None:
    """Look for a single column of texts, most of which have two parts.

    A record with more or fewer parts gets no texts, and so is rejected.
    """
    if records.options.text_columns or len(columns := free_texts(records.head)) != 1:
        return None
    name, cells = columns.popitem()
    if not mostly(cells, lambda cell: len(_BREAK.split(cell)) == 2):
        return None
    texts, split = (f"{name} (first)", f"{name} (second)"), []
    for record in records.all:
        parts = _BREAK.split(as_text(record.values.get(name)))
        sides = dict(zip(texts, parts, strict=True)) if len(parts) == 2 else {}
        split.append(record.updated(sides))
    return ExtractedPairs(split, texts=texts, keeps_records=True)
