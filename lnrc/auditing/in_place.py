"""Replacing some labels in a text file, and leaving every other byte of it as it is."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from lnrc.config.dataset import ReadOptions
from lnrc.reading.columns import Columns
from lnrc.reading.formats.encoding import decode
from lnrc.reading.formats.table import ABSENT, RawRecord
from lnrc.reading.names import leaf

_TEXT_SUFFIXES = ".csv", ".tsv", ".jsonl", ".json"
_JSON_VALUE = r'"(?:[^"\\]|\\.)*+"|[\w.+-]+'
_WORD_CHARACTER = r"[^\W_]"

Span = tuple[int, int]


def with_labels_replaced(
    source: Path,
    options: ReadOptions,
    records: list[RawRecord],
    columns: Columns,
    edits: Mapping[int, tuple[str, object]],
    is_json: bool,
) -> bytes | None:
    """Return a file with new labels, or None if the old ones cannot be found in its text.

    `edits` has, for some of the `records`, the new label as text and as a JSON value.
    """
    if not source.is_file() or source.suffix.lower() not in _TEXT_SUFFIXES:
        return None
    data = source.read_bytes()
    encoding = decode(data, options.encoding).encoding
    text, numbers = data.decode(encoding, "surrogateescape"), sorted(edits)
    spans = [*(_in_json if is_json else _in_lines)(text, records, columns, numbers)]
    if len(spans) != len(numbers):
        return None
    pieces, done = [], 0
    for number, (start, end) in zip(numbers, spans, strict=True):
        word, value = edits[number]
        pieces += [text[done:start], json.dumps(value, ensure_ascii=False) if is_json else word]
        done = end
    return "".join([*pieces, text[done:]]).encode(encoding, "surrogateescape")


def _in_lines(
    text: str, records: list[RawRecord], columns: Columns, numbers: list[int]
) -> Iterator[Span]:
    """Find labels in separated text. Quoting adds no letter or digit, so those can be counted."""
    assert columns.label is not None
    starts = [0, *(found.end() for found in re.finditer("\n" if "\n" in text else "\r", text))]
    for record in (records[number] for number in numbers):
        before = len(re.findall(_WORD_CHARACTER, "".join(record.fields[: columns.label])))
        old = re.escape(record.fields[columns.label])
        pattern = re.compile(rf"(?:[\W_]*+{_WORD_CHARACTER}){{{before}}}[\W_]*?({old})")
        if found := pattern.match(text, starts[min(record.line, len(starts)) - 1]):
            yield found.span(1)


def _in_json(
    text: str, records: list[RawRecord], columns: Columns, numbers: list[int]
) -> Iterator[Span]:
    """Find labels by their key, if it occurs once in each record that has a label."""
    assert columns.label is not None
    name, label = leaf(columns.names[columns.label]), columns.label
    keys = "|".join(re.escape(json.dumps(name, ensure_ascii=each)) for each in (False, True))
    spans = [
        found.span(1) for found in re.finditer(rf"(?<!\\)(?:{keys})\s*:\s*({_JSON_VALUE})", text)
    ]
    having = [
        n for n, each in enumerate(records) if each.fields and each.fields[label] is not ABSENT
    ]
    if len(spans) == len(having):
        yield from map(dict(zip(having, spans, strict=True)).__getitem__, numbers)
