"""Going through a table's records: each is a pair, or is rejected with its reason."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lnrc.config.dataset import ReadOptions
from lnrc.reading.columns import find_columns
from lnrc.reading.formats import limits
from lnrc.reading.formats.encoding import DAMAGED
from lnrc.reading.formats.nested import with_every_column
from lnrc.reading.formats.table import ABSENT, RawRecord, Table, has_width, width_fault
from lnrc.reading.labels import is_label
from lnrc.reading.layouts.detection import PLAIN, apply_layout
from lnrc.reading.names import made_distinct
from lnrc.reading.text_pairs import BY_PAIR, Layout, Rejection, TextPairs
from lnrc.reading.values import is_number


class RowReader:
    """Finds a table's layout and columns, and reads it in batches."""

    def __init__(self, table: Table, options: ReadOptions, with_others: bool) -> None:
        name, self.extracted, table = apply_layout(table, options)
        told = {"label_column": self.extracted.label, "text_columns": self.extracted.texts}
        # A layout with answers has found the annotators itself.
        found = {"annotator_column": None} if self.extracted.answers else {}
        self.options = options.model_copy(update={k: v for k, v in told.items() if v} | found)
        self.columns = columns = find_columns(table, self.options)
        self.table = table = with_every_column(table) if with_others and name == PLAIN else table
        self.names = table.names or []
        self._roles = {role: column.index for role, column in columns.roles().items()}
        self._seen_labels = {*columns.label.values} if columns.label else set()
        used = [*map(self._roles.get, ("first", "second", "id"))]
        rest = {n: own or f"column {n + 1}" for n, own in enumerate(self.names) if n not in used}
        others = zip(made_distinct(rest.values(), "other_"), rest, strict=True)
        self._others = dict(others) if with_others else {}
        titles = {role: column.title for role, column in columns.roles().items()}
        label, classes = titles.get("label", ""), table.class_names
        self.layout = Layout(
            format=table.format,
            unit=table.unit,
            header=table.header.line if table.header else None,
            columns=dict.fromkeys(["first", "second", "label", "id"]) | titles,
            damaged_bytes=table.damaged_bytes,
            name=name,
            class_names=classes.get(label) or classes.get(f"{label}.suggestion", []),
            by_query=self.extracted.by_query,
        )
        self.rejected: list[Rejection] = []
        self.seen = 0
        """The records so far, without the header and any title."""
        self.records = self._records()
        """Those that are left, each with any fault."""

    def read(self, most: int | None = None) -> TextPairs:
        """Read the next `most` pairs, or all that are left. Their labels are not yet interpreted.

        Where no label is needed, a rejected record stays among them too, beside its fault.
        """
        cells: dict[str, list[str]] = {role: [] for role in self._roles}
        others: dict[str, list[str]] = {title: [] for title in self._others}
        wanted = [(cells[role], index) for role, index in self._roles.items()]
        wanted += [(others[title], index) for title, index in self._others.items()]
        own: dict[str, Any] = {name: cells.pop(name, []) for name in BY_PAIR}
        for (line, fields, _, position), fault in self.records:
            if fault:
                self.reject(line, fault)
                if self.options.needs_labels:
                    continue
            for values, index in wanted:
                values.append(fields[index] if index < len(fields) else "")
            own["first"][-1] = own["first"][-1].lstrip("\ufeff")
            longest = max(len(own["first"][-1]), len(own["second"][-1]))
            limits.check_length(longest, "A text of", self.layout.unit, line)
            own["positions"].append(self.seen - 1 if position is None else position)
            own["records"].append(self.seen - 1)
            own["lines"].append(line)
            own["faults"].append(fault)
            if len(own["lines"]) == most:
                break
        return TextPairs(self.table.name, self.layout, **own, cells=cells, others=others)

    def reject(self, line: int, reason: str) -> None:
        """Note that a record is left out."""
        within = f" ({self.table.locate(line)})" if self.table.locate else ""
        self.rejected.append(Rejection(line, reason + within))

    def _records(self) -> Iterator[tuple[RawRecord, str]]:
        header_line = self.layout.header or 0
        for record in self.table.records(self._is_plausible):
            if record.line == header_line:
                continue
            fault = record.fault or self._fault(record.fields)
            if record.line < header_line and (fault or not self._is_pair(record.fields)):
                self.layout = replace(self.layout, title_rows=self.layout.title_rows + 1)
                continue
            self.seen += 1
            yield record, fault

    def _fault(self, fields: list[str]) -> str:
        first, second = self.columns.first, self.columns.second
        if not has_width(fields, len(self.names)):
            needed = (self._roles.get(role, 0) for role in ("first", "second", "label", "id"))
            if not self.options.ragged or len(fields) <= max(needed):
                return width_fault(fields, len(self.names))
        texts = fields[first.index], fields[second.index]
        for column, text in zip((first, second), texts, strict=True):
            if text is ABSENT:
                return f"no {column.name}"
            if DAMAGED in text and text.count(DAMAGED) > max(5, len(text) / 3):
                return "a text in another encoding"
        is_repeat = (texts[0].lstrip("\ufeff"), texts[1]) == (first.name, second.name)
        return "a repeat of the header" if is_repeat and self.table.header else ""

    def _is_pair(self, fields: list[str]) -> bool:
        needed = (self.columns.first, self.columns.second, self.columns.label)
        return all(fields[each.index] for each in needed if each) and self._is_plausible(fields)

    def _is_plausible(self, fields: list[str]) -> bool:
        """Whether a full record has something like a label in the label's place."""
        value = fields[self.columns.label.index] if self.columns.label else None
        return value is None or value in self._seen_labels or is_label(value) or is_number(value)
