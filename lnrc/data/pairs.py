"""Pairs of texts, and reading them from CSV and TSV files."""

import csv
import gzip
import io
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lnrc.errors import InputError

_TEXT_COLUMNS = (("question1", "question2"), ("sentence1", "sentence2"), ("text1", "text2"))
_LABEL_COLUMNS = ("is_duplicate", "label")
_LABELS = {"0": 0, "1": 1, "0.0": 0, "1.0": 1}


@dataclass(frozen=True)
class TextPairs:
    """Labelled pairs, in the order of their file."""

    first: list[str]
    second: list[str]
    labels: NDArray[np.int8]

    def __len__(self) -> int:
        return len(self.first)


def read_pairs(path: Path) -> TextPairs:
    """Read every record of a UTF-8 file, or refuse the file: no record is ever skipped."""
    text = _read_text(path)
    records = _records(text, "\t" if "\t" in text.partition("\n")[0] else ",", path)
    if not records:
        raise InputError(f"{path} is empty.")
    header = [name.strip().lower() for name in records[0][1]]
    texts = next((names for names in _TEXT_COLUMNS if set(names) <= set(header)), None)
    label = next((name for name in _LABEL_COLUMNS if name in header), None)
    if texts and label:
        columns, records = [header.index(name) for name in (*texts, label)], records[1:]
    elif len(header) == 3 and header[2] in _LABELS:
        columns = [0, 1, 2]
    else:
        raise InputError(
            f"{path}: cannot tell the columns from {records[0][1]}. Name them sentence1, "
            "sentence2 and label, or give just these three, in this order, with no header."
        )
    first, second, labels = [], [], []
    for line, fields in records:
        if len(fields) != len(header):
            raise InputError(f"{path}, line {line}: {len(fields)} fields, not {len(header)}.")
        a, b, value = (fields[column] for column in columns)
        if value.strip() not in _LABELS:
            raise InputError(f"{path}, line {line}: the label is {value!r}. It must be 0 or 1.")
        first.append(a)
        second.append(b)
        labels.append(_LABELS[value.strip()])
    return TextPairs(first, second, np.array(labels, np.int8))


def _read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        return (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode("utf-8-sig")
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 text: {error}") from None


def _records(text: str, separator: str, path: Path) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    try:
        return [(reader.line_num, fields) for fields in reader if fields]
    except csv.Error as error:
        if separator == ",":
            raise InputError(f"{path}, line {reader.line_num}: {error}.") from None
    # A TSV file often has no quoting at all, so that its quotation marks are text.
    lines = enumerate(text.replace("\r\n", "\n").split("\n"), 1)
    return [(number, line.split(separator)) for number, line in lines if line]
