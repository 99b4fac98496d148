"""Which row is the header, and which columns are the texts, the label and the id.

Names decide where they are known, and content where they are not. Anything ambiguous is an error
that names the option which settles it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

from lnrc.data.reading import labels, names
from lnrc.data.reading.labels import is_label
from lnrc.data.reading.table import Record, has_width, usual_width
from lnrc.errors import InputError, option, unknown
from lnrc.spec import Reading

_MOST_TITLE_ROWS = 30
_CODE = re.compile(r"[A-Za-z_#:./-]*\d[\w#:./-]*|[0-9a-f-]{16,}|[\d :./TZ+-]+", re.ASCII)
_NAME = re.compile(r"#?[^\W\d]\w{0,24}(?:[ .:-]+\w{1,15}){0,2}|")


@dataclass(frozen=True)
class Columns:
    """Positions count from 0."""

    header: Record | None
    names: list[str]
    first: int
    second: int
    label: int | None
    id: int | None
    seen_labels: frozenset[str]

    def plausible(self, fields: list[str]) -> bool:
        """Whether a full record has something like a label in the label's place."""
        if self.label is None:
            return True
        value = fields[self.label]
        return value in self.seen_labels or is_label(value) or labels.number(value) is not None

    def roles(self) -> dict[str, str | None]:
        """Name the column that plays each role."""
        roles = {"first": self.first, "second": self.second, "label": self.label, "id": self.id}
        return {k: None if v is None else _title(self.names, v) for k, v in roles.items()}


def find_columns(head: list[Record], given_names: list[str] | None, options: Reading) -> Columns:
    """Judge the columns from the first records."""
    head = [record for record in head if not record.fault]
    width = len(given_names) if given_names else usual_width(record.fields for record in head)
    header = None if given_names else _find_header(head, width, options)
    column_names = given_names or [""] * width
    if header:
        head = [record for record in head if record.line > header.line]
        column_names = _header_names(header.fields, [record.fields for record in head])
    rows = [record.fields for record in head if has_width(record.fields, len(column_names))]
    if not rows:
        found = f", and line {head[0].line} has {len(head[0].fields)}" if head else ""
        raise InputError(
            f"It holds no pair: a record should have {len(column_names)} fields{found}."
        )
    sample = _Sample(column_names, [list(column) for column in zip(*rows, strict=False)])
    label = sample.named(options.label_column, "label_column")
    identity = sample.named(options.id_column, "id_column")
    first, second = sample.texts(options, taken={label, identity})
    if label is None:
        label = sample.label(taken={first, second, identity})
    if identity is None:
        identity = sample.identity(taken={first, second, label})
    if len({first, second, label}) < 3:
        raise InputError("The two texts and the label must be three different columns.")
    seen = frozenset(() if label is None else sample.columns[label])
    return Columns(header, column_names, first, second, label, identity, seen)


def _find_header(head: list[Record], width: int, options: Reading) -> Record | None:
    if options.header is False:
        return None
    wanted = [*(options.text_columns or ()), options.label_column or "", options.id_column or ""]
    named = {names.normalise(name) for name in wanted if name and not name.isdigit()}
    top = head[:_MOST_TITLE_ROWS]
    for record in top:
        usual = any(usual for *_, usual in names.text_couples(record.fields))
        labelled = any(is_label(field) for field in record.fields)
        if (usual and not labelled) or (
            named and named <= set(map(names.normalise, record.fields))
        ):
            return record
    for index, record in enumerate(top):
        if sum(map(bool, record.fields)) > 1 and has_width(record.fields, width):
            below = [r.fields for r in head[index + 1 :] if has_width(r.fields, width)]
            return record if options.header or _differs(record.fields[:width], below) else None
    return None


def _differs(fields: list[str], below: list[list[str]]) -> bool:
    """Whether a row holds what could be names, above values of another kind."""
    if any(map(is_label, fields)) and not names.text_couples(fields):
        return False
    if names.label_columns(fields)[0] and not all(map(is_label, filter(None, fields))):
        return True
    if not below or not all(_NAME.fullmatch(field) for field in fields):
        return False
    columns = [(name, values) for name, *values in zip(fields, *below, strict=False) if name]
    over_codes = any(_most(values, _is_coded) and not _is_coded(name) for name, values in columns)
    one_word = all(name.isascii() and " " not in name for name, _ in columns)
    over_texts = one_word and all(_most(values, _is_prose) for _, values in columns)
    return over_codes or over_texts


def _header_names(header: list[str], rows: list[list[str]]) -> list[str]:
    width = usual_width(rows)
    filled = usual_width([header])
    # R writes no name above its row names.
    if width == len(header) + 1 and _most([row[0] for row in rows], str.isdigit):
        firsts = [row[0] for row in rows]
        if len(set(firsts)) == len(firsts) and not names.id_columns(header[:1]):
            return ["", *header]
    return header[: max(filled, min(width, len(header)))]


@dataclass(frozen=True)
class _Sample:
    """The first values of each column."""

    names: list[str]
    columns: list[list[str]]

    def named(self, name: str | None, key: str) -> int | None:
        """Find the column that an option names, or numbers from 1."""
        if name is None:
            return None
        for spell in (str, names.normalise):
            if spell(name) and spell(name) in (spelt := list(map(spell, self.names))):
                return spelt.index(spell(name))
        if name.isdigit() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        known = [each or str(number) for number, each in enumerate(self.names, 1)]
        raise InputError(f"{option(key)}: {unknown('column', name, known)}")

    def texts(self, options: Reading, taken: set[int | None]) -> tuple[int, int]:
        """Find the two texts."""
        if options.text_columns:
            first, second = (self.named(name, "text_columns") for name in options.text_columns)
            assert first is not None
            assert second is not None
            return first, second
        taken = taken | set(names.label_columns(self.names)[0])
        free = [index for index in range(len(self.names)) if index not in taken]
        wordy = [
            index for index in free if not self._is(index, _is_coded) and any(self.columns[index])
        ]
        couples = [c for c in names.text_couples(self.names) if {*c[:2]} <= {*free}]
        varied = [index for index in wordy if not self._is_category(index)]
        prose = [index for index in varied if self._is(index, _is_prose)]
        for found in (
            [(a, b) for a, b, usual in couples if usual and {a, b} & {*wordy}],
            [(a, b) for a, b, _ in couples if {a, b} <= {*wordy}],
            *(list(combinations(indices, 2)) for indices in (wordy, varied, prose)),
            [(a, b) for a, b, usual in couples if usual],
        ):
            if len(found) == 1:
                return found[0]
        raise InputError(
            f"Cannot tell which two columns are the texts, among {self._show(free)}. "
            f"Name them with {option('text_columns')}."
        )

    def label(self, taken: set[int | None]) -> int | None:
        """Find the label, if there is one."""
        free = [i for i in range(len(self.names)) if i not in taken]
        sure, maybe = ([i for i in found if i in free] for found in names.label_columns(self.names))
        unnamed = [i for i in free if not self.names[i] and any(self.columns[i])]
        ids = [i for i in names.id_columns(self.names) if self.names[i] or any(self.names)]
        binary = [i for i in free if i not in ids and self._is(i, is_label)]
        others = [i for i in unnamed if i not in ids and not self._is_serial(i)]
        for found in (
            sure,
            [i for i in maybe if i in binary],
            maybe,
            [i for i in binary if not self._is_serial(i)],
            [i for i in binary if all(map(is_label, self.columns[i]))],
            [i for i in others if self._is(i, _is_number) or self._is_category(i)],
        ):
            if len({tuple(self.columns[i]) for i in found}) > 1:
                raise InputError(
                    f"Cannot tell which column is the label, among {self._show(found)}. "
                    f"Name it with {option('label_column')}."
                )
            if found:
                return found[0]
        return None

    def identity(self, taken: set[int | None]) -> int | None:
        """Find the column that names each pair, if there is one."""
        for index in names.id_columns(self.names):
            if index not in taken and (self.names[index] or self._is_serial(index)):
                return index
        return None

    def _is(self, index: int, kind: Callable[[str], bool]) -> bool:
        return _most(self.columns[index], kind)

    def _is_category(self, index: int) -> bool:
        values = self.columns[index]
        return len(set(values)) <= min(10, len(values) / 2) and max(map(len, values)) <= 30

    def _is_serial(self, index: int) -> bool:
        values = self.columns[index]
        whole = all(_CODE.fullmatch(value) and "." not in value for value in values)
        return whole and len(set(values)) > 0.9 * len(values)

    def _show(self, indices: list[int]) -> str:
        shown = (f"{_title(self.names, i)} ({self.columns[i][0][:25]!r})" for i in indices[:12])
        return ", ".join(shown) or "none"


def _title(column_names: list[str], index: int) -> str:
    return column_names[index] or f"column {index + 1}"


def _most(values: list[str], kind: Callable[[str], bool]) -> bool:
    filled = [value for value in values if value]
    return sum(map(kind, filled)) > len(filled) / 2


def _is_number(value: str) -> bool:
    return labels.number(value) is not None


def _is_coded(value: str) -> bool:
    return is_label(value) or _is_number(value) or bool(_CODE.fullmatch(value))


def _is_prose(value: str) -> bool:
    return " " in value or not value.isascii()
