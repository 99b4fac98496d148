"""The one reader of pairs. Every record of a file is kept or is rejected with its reason."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice
from typing import Any

import numpy as np

from lnrc.config.dataset import ReadOptions
from lnrc.data.readers import limits
from lnrc.data.readers.columns import find_columns
from lnrc.data.readers.encoding import DAMAGED
from lnrc.data.readers.formats import Readable, opened_table
from lnrc.data.readers.labels import interpret, is_placeholder
from lnrc.data.readers.names import text_couples
from lnrc.data.readers.table import ABSENT, HEAD, RawRecord, Table
from lnrc.utils.arrays import Labels
from lnrc.utils.errors import InputError, option

_log = logging.getLogger(__name__)


@dataclass(frozen=True, order=True)
class Rejection:
    """A record that is not a pair. `line` counts rows or records in a file without lines."""

    line: int
    reason: str


@dataclass(frozen=True)
class Layout:
    """How a file was understood."""

    format: str
    unit: str = "line"
    header: int | None = None
    title_rows: int = 0
    columns: dict[str, str | None] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)
    """What the commonest values of the label column were taken to mean."""
    damaged_bytes: int = 0


@dataclass(frozen=True)
class TextPairs:
    """Pairs in the order of their file, with their labels and ids if it has them."""

    name: str
    first: list[str]
    second: list[str]
    labels: Labels | None
    layout: Layout
    positions: Sequence[int]
    """Each pair's place among the file's records, rejected ones included, from 0."""
    ids: list[str] | None = None
    rejected: list[Rejection] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.first)

    def columns(self) -> dict[str, Any]:
        """Return the first columns of any output about these pairs."""
        ids = {} if self.ids is None else {"id": self.ids}
        return {"row": self.positions, **ids, "text_a": self.first, "text_b": self.second}

    def excess_rejections(self, max_rejected: float, records: int | None = None) -> str | None:
        """Return an error message if more than the share `max_rejected` were rejected."""
        count, total = len(self.rejected), records or len(self) + len(self.rejected)
        if count <= max_rejected * total:
            return None
        ragged = f" If rows may differ in length, set {option('ragged')}."
        return (
            f"{self.name}: {count:,} of {total:,} rows are rejected, which is more than "
            f"{max_rejected * 100:g}% ({self.first_rejections()}). "
            f"Mend them, or allow a larger share with {option('max_rejected')}."
            + ragged
            * ("fields where" in self.rejected[0].reason)
        )

    def first_rejections(self) -> str:
        """Name the first few rejected records."""
        shown = [f"{self.layout.unit} {each.line}: {each.reason}" for each in self.rejected[:3]]
        return "; ".join(shown + ["`lnrc check` lists all"] * (len(self.rejected) > 3))

    def required_labels(self) -> Labels:
        """Return the labels, or raise `InputError` if the file has none."""
        if self.labels is not None:
            return self.labels
        raise InputError(
            f"{self.name} has no labels: they are absent, empty or all -1. If a column holds them, "
            f"name it with {option('label_column')}. If this is a test file whose labels are "
            "withheld, leave `test` out: scores then come from pairs held out of `train`."
        )


def read_pairs(source: Readable, options: ReadOptions) -> TextPairs:
    """Read a file of any supported format, or a DataFrame."""
    with opened_table(source, options) as (name, table, damaged):
        rows = _Rows(table, options, damaged)
        rows.read()
        counts = Counter(rows.values)
        meanings = interpret(counts, options)
        if meanings is not None:
            rows.reject_strays(meanings)
    common = {v: meanings[v] for v, _ in counts.most_common(10) if meanings and v in meanings}
    labels = None if meanings is None else np.array([meanings[v] for v in rows.values], np.int8)
    return replace(rows.pairs(name), labels=labels, layout=replace(rows.layout, labels=common))


def stream_pairs(source: Readable, options: ReadOptions, size: int) -> Iterator[TextPairs]:
    """Read pairs a batch at a time, whatever their labels. Too many rejections raise at the end."""
    with opened_table(source, options) as (name, table, damaged):
        rows = _Rows(table, options, damaged)
        if options.header is None and rows.layout.header and not rows.has_usual_header:
            header = f"{rows.layout.unit} {rows.layout.header}"
            _log.warning(
                "%s: %s is taken as a header. If it is a pair, give --no-header.", name, header
            )
        while rows.read(size):
            yield rows.pairs(name)
    rest = rows.pairs(name)
    if error := rest.excess_rejections(options.max_rejected, rows.seen):
        raise InputError(error)
    if rest.rejected:
        _log.warning("%s: rejected, and so not in the output: %s.", name, rest.first_rejections())


class _Rows:
    """Reads a table's records in batches, and holds the texts, labels and ids of the latest."""

    def __init__(self, table: Table, options: ReadOptions, damaged: int) -> None:
        head = list(islice(table.records(lambda fields: False), HEAD))
        if not any(record.fields for record in head):
            raise InputError("It holds no pair.")
        self._columns = columns = find_columns(head, table.names, options)
        self._records = table.records(columns.plausible)
        self.layout = Layout(
            format=table.format,
            unit=table.unit,
            header=columns.header.line if columns.header else None,
            columns=columns.roles(),
            damaged_bytes=damaged,
        )
        self.has_usual_header = columns.label is not None or bool(text_couples(columns.names))
        self.rejected: list[Rejection] = []
        self.seen = 0
        """The records so far that are pairs or were rejected."""

    def read(self, most: int | None = None) -> bool:
        """Read the next `most` pairs, or all that are left. Returns whether there were any."""
        self.first: list[str] = []
        self.second: list[str] = []
        self.values: list[str] = []
        self.ids: list[str] = []
        self._lines: list[int] = []
        self._positions: list[int] = []
        header_line = self.layout.header or 0
        for record in self._records:
            if record.line == header_line:
                continue
            fault = record.fault or self._fault(record.fields)
            if record.line < header_line and (fault or not self._is_pair(record.fields)):
                self.layout = replace(self.layout, title_rows=self.layout.title_rows + 1)
                continue
            if fault:
                self.rejected.append(Rejection(record.line, fault))
            else:
                self._keep(record)
            self.seen += 1
            if len(self.first) == most:
                break
        return bool(self.first)

    def pairs(self, name: str) -> TextPairs:
        """Return the pairs last read, without labels, and all rejections so far."""
        ids, rejected = None if self._columns.id is None else self.ids, sorted(self.rejected)
        return TextPairs(
            name, self.first, self.second, None, self.layout, self._positions, ids, rejected
        )

    def reject_strays(self, meanings: dict[str, int]) -> None:
        """Reject the pairs whose label has no meaning."""
        for line, value in zip(self._lines, self.values, strict=True):
            if value not in meanings:
                verdict = (
                    "means that there is none" if is_placeholder(value) else "is not understood"
                )
                reason = f"the label {value[:40]!r} {verdict}" if value else "no label"
                self.rejected.append(Rejection(line, reason))
        kept = [value in meanings for value in self.values]
        for column in (
            self.first,
            self.second,
            self.values,
            self.ids,
            self._lines,
            self._positions,
        ):
            column[:] = compress(column, kept)  # type: ignore[arg-type]

    def _fault(self, fields: list[str]) -> str:
        columns, width = self._columns, len(self._columns.names)
        if not columns.fit(fields):
            return f"{len(fields)} field{'s' * (len(fields) != 1)} where {width} are expected"
        for text in (columns.first, columns.second):
            if fields[text] is ABSENT:
                return f"no {columns.names[text]}"
            if fields[text].count(DAMAGED) > max(5, len(fields[text]) / 3):
                return "a text in another encoding"
        texts = fields[columns.first].lstrip("\ufeff"), fields[columns.second]
        if columns.header and texts == (
            columns.names[columns.first],
            columns.names[columns.second],
        ):
            return "a repeat of the header"
        return ""

    def _is_pair(self, fields: list[str]) -> bool:
        columns = self._columns
        needed = (columns.first, columns.second, columns.label)
        return all(fields[i] for i in needed if i is not None) and columns.plausible(fields)

    def _keep(self, record: RawRecord) -> None:
        columns, fields = self._columns, record.fields
        first, second = fields[columns.first].lstrip("\ufeff"), fields[columns.second]
        if (longest := max(len(first), len(second))) > limits.LINE_LENGTH:
            limits.check_length(longest, f"A text of {self.layout.unit} {record.line}")
        self.first.append(first)
        self.second.append(second)
        self._lines.append(record.line)
        self._positions.append(self.seen)
        if columns.label is not None:
            self.values.append(fields[columns.label])
        if columns.id is not None:
            self.ids.append(fields[columns.id])
