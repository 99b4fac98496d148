"""Replacing some labels in a text file, and leaving every other byte of it as it is."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from lnrc.config.dataset import ReadOptions
from lnrc.reading.columns import Column
from lnrc.reading.formats.encoding import decode
from lnrc.reading.formats.json_files import json_table
from lnrc.reading.formats.table import RawRecord

_TEXT_SUFFIXES = ".csv", ".tsv", ".jsonl", ".json"
_JSON_VALUE = re.compile(r'("(?:[^"\\\n]|\\.)*+"|[\w.+-]+)(\s*:)?')
_WORD_CHARACTER = r"[^\W_]"


def with_labels_replaced(
    source: Path,
    options: ReadOptions,
    records: list[RawRecord],
    label: Column,
    edits: Mapping[int, int | str],
    is_json: bool,
) -> bytes | None:
    """Return a file with new labels, or None if the old ones cannot be found in its text.

    `edits` maps the numbers of some `records` to a new label, or to a record that has that label.
    """
    if not source.is_file() or source.suffix.lower() not in _TEXT_SUFFIXES:
        return None
    data = source.read_bytes()
    encoding = decode(data, options.encoding).encoding
    encoding = "utf-16-be" if data.startswith(codecs.BOM_UTF16_BE) else encoding
    text, pieces, done = data.decode(encoding, "surrogateescape"), [], 0
    wanted = {n: records[n] for n in (*edits, *edits.values()) if isinstance(n, int)}
    found = [*(_in_json if is_json else _in_lines)(text, wanted.values(), label)]
    if len(found) != len(wanted):
        return None
    spans, quote = dict(zip(wanted, found, strict=True)), '"' if is_json else ""
    for span, new in sorted((spans[number], new) for number, new in edits.items()):
        word = text[spans[new]] if isinstance(new, int) else quote + new + quote
        pieces += [text[done : span.start], word]
        done = span.stop
    return "".join([*pieces, text[done:]]).encode(encoding, "surrogateescape")


def _in_lines(text: str, records: Iterable[RawRecord], label: Column) -> Iterator[slice]:
    """Find labels in separated text. Quoting adds no letter or digit, so those can be counted."""
    starts = [0, *(found.end() for found in re.finditer("\n" if "\n" in text else "\r", text))]
    for record in records:
        before = len(re.findall(_WORD_CHARACTER, "".join(record.fields[: label.index])))
        old = re.escape(record.fields[label.index])
        pattern = re.compile(rf"(?:[\W_]*+{_WORD_CHARACTER}){{{before}}}[\W_]*?({old})")
        if found := pattern.match(text, starts[min(record.line, len(starts)) - 1]):
            yield slice(*found.span(1))


def _in_json(text: str, records: Iterable[RawRecord], label: Column) -> Iterator[slice]:
    """Find labels by reading a copy of the JSON in which each value is its place in the text."""
    marked = _JSON_VALUE.sub(lambda v: v[0] if v[2] else f'"{v.start()} {v.end()}"', text)
    table = json_table(decode(marked.encode(errors="replace"), "utf-8"), "")
    if table is None or (table.names and label.name not in table.names):
        return
    index = table.names.index(label.name) if table.names else label.index
    by_line = {record.line: record.fields for record in table.body()}
    for fields in (by_line.get(record.line, []) for record in records):
        if index < len(fields) and (place := re.fullmatch(r"(\d+) (\d+)", fields[index])):
            yield slice(int(place[1]), int(place[2]))
