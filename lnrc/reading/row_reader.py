"""Going through a table's records: each is a pair, or is rejected with its reason."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from lnrc.config.dataset import ReadOptions
from lnrc.reading.columns import find_columns
from lnrc.reading.formats import limits
from lnrc.reading.formats.encoding import DAMAGED
from lnrc.reading.formats.nested import with_every_column
from lnrc.reading.formats.table import ABSENT, RawRecord, Table
from lnrc.reading.layouts.detection import PLAIN, apply_layout
from lnrc.utils.errors import InputError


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
    """What each value of the label column was taken to mean, the commonest first."""
    damaged_bytes: int = 0
    name: str = PLAIN
    """Which of the modules in `layouts` made pairs of the records."""
    class_names: list[str] = field(default_factory=list)
    """What the labels 0, 1, … stand for, if the file says so."""
    no_verdict: list[str] = field(default_factory=list)
    """The values of the label column that were taken to give no verdict."""
    by_query: bool = False
    """Whether a record gives several pairs of one first text, which belong in one split."""

    def describe_labels(self) -> str:
        """Say how each value of the label column was read. Of graded scores, a few are shown."""
        meanings = {
            "a match": [value for value, label in self.labels.items() if label],
            "no match": [value for value, label in self.labels.items() if not label],
            "no verdict": self.no_verdict,
        }
        return "; ".join(
            f"{meaning}: {', '.join(map(repr, values[:8]))}{', …' if len(values) > 8 else ''}"
            for meaning, values in meanings.items()
            if values
        )


@dataclass
class RowBatch:
    """Some pairs, as a list for each of their parts. All after `positions` may be empty."""

    first: list[str] = field(default_factory=list)
    second: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    annotators: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    fields: list[list[str]] = field(default_factory=list)
    records: list[int] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


class RowReader:
    """Finds a table's layout and columns, and reads it in batches."""

    def __init__(self, table: Table, options: ReadOptions, damaged: int, whole: bool) -> None:
        """With `whole`, batches keep every field of their records."""
        laid_out = apply_layout(table, options)
        table, self.options, self.extracted = laid_out.table, laid_out.options, laid_out.extracted
        if not (head := table.head()):
            raise InputError("It holds no pair.")
        columns = find_columns(head, table.names, self.options)
        if whole and not self.extracted:
            table = with_every_column(table)
            columns = replace(columns, names=table.names or columns.names)
        self.table, self.columns, self._whole = table, columns, whole
        roles, named = columns.roles(), table.class_names
        label = roles["label"] or ""
        self.layout = Layout(
            format=table.format,
            unit=table.unit,
            header=columns.header.line if columns.header else None,
            columns=roles,
            damaged_bytes=damaged,
            name=laid_out.name,
            class_names=named.get(label) or named.get(f"{label}.suggestion", []),
            by_query=bool(self.extracted and self.extracted.by_query),
        )
        self.rejected: list[Rejection] = []
        self.seen = 0
        """The records so far, without the header and any title."""
        self.records = self._records()
        """Those that are left, each with its position and any fault."""

    def read(self, most: int | None = None) -> RowBatch:
        """Read the next `most` pairs, or all that are left.

        Where no label is needed, a rejected record stays in the batch too, beside its fault.
        """
        batch, columns = RowBatch(), self.columns
        for record, position, fault in self.records:
            fields = record.fields
            if fault:
                self.reject(record.line, fault)
                if self.options.needs_labels:
                    continue
                fields = fields + [""] * len(columns.names)
            if not self.options.needs_labels:
                batch.faults.append(fault)
            first, second = fields[columns.first].lstrip("\ufeff"), fields[columns.second]
            if (longest := max(len(first), len(second))) > limits.LINE_LENGTH:
                limits.check_length(longest, f"A text of {self.layout.unit} {record.line}")
            batch.first.append(first)
            batch.second.append(second)
            batch.lines.append(record.line)
            batch.positions.append(position)
            if columns.label is not None:
                batch.labels.append(fields[columns.label])
            if columns.id is not None:
                batch.ids.append(fields[columns.id])
            for own, index in (
                (batch.annotators, columns.annotator),
                (batch.groups, columns.group),
            ):
                if index is not None:
                    own.append(fields[index] if index < len(fields) else "")
            if self._whole:
                batch.fields.append(fields)
                batch.records.append(self.seen - 1)
            if len(batch.first) == most:
                break
        return batch

    def reject(self, line: int, reason: str) -> None:
        """Note that a record is left out."""
        within = f" ({self.table.locate(line)})" if self.table.locate else ""
        self.rejected.append(Rejection(line, reason + within))

    def _records(self) -> Iterator[tuple[RawRecord, int, str]]:
        header_line = self.layout.header or 0
        for record in self.table.records(self.columns.plausible):
            if record.line == header_line:
                continue
            fault = record.fault or self._fault(record.fields)
            if record.line < header_line and (fault or not self._is_pair(record.fields)):
                self.layout = replace(self.layout, title_rows=self.layout.title_rows + 1)
                continue
            self.seen += 1
            yield record, self.seen - 1 if record.position is None else record.position, fault

    def _fault(self, fields: list[str]) -> str:
        columns, width = self.columns, len(self.columns.names)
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
        columns = self.columns
        needed = (columns.first, columns.second, columns.label)
        return all(fields[i] for i in needed if i is not None) and columns.plausible(fields)
