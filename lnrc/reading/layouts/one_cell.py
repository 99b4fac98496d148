"""Both texts of a pair in one cell, with a line break, a tab or `[SEP]` between them."""

import re

from lnrc.reading.formats.nested import as_text
from lnrc.reading.layouts.records import ExtractedPairs, Records, texts_by_column
from lnrc.reading.values import are_categories, is_coded, mostly

_BREAK = re.compile(r"\s*(?:[\n\t]|\\n|\[SEP\])\s*")


def extract_pairs(records: Records) -> ExtractedPairs | None:
    """Look for a single column of texts, most of which have two parts.

    A record with more or fewer parts gets no texts, and so is rejected.
    """
    columns = texts_by_column(records.head)
    wordy = [n for n, own in columns.items() if not (mostly(own, is_coded) or are_categories(own))]
    has_two = len(wordy) == 1 and mostly(columns[wordy[0]], lambda v: len(_BREAK.split(v)) == 2)
    if records.options.text_columns or not has_two:
        return None
    texts, split = (f"{wordy[0]} (first)", f"{wordy[0]} (second)"), []
    for record in records.all:
        parts = _BREAK.split(as_text(record.values.get(wordy[0])))
        sides = dict(zip(texts, parts, strict=True)) if len(parts) == 2 else {}
        split.append(record.updated(sides))
    return ExtractedPairs(split, texts=texts, keeps_records=True)
