"""Which columns are the texts, the label and the id.

Names decide where they are known, and content where they are not. Anything ambiguous is an error
that names the option which settles it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

from lnrc.config.dataset import ReadOptions
from lnrc.reading import labels, names
from lnrc.reading.formats.table import RawRecord, has_width, usual_width
from lnrc.reading.header import find_header, header_names
from lnrc.reading.labels import is_label
from lnrc.reading.values import are_categories, are_serial, is_coded, is_number, is_prose, mostly
from lnrc.utils.errors import InputError, option, unknown


@dataclass(frozen=True)
class Columns:
    """A table's header, and the positions of its texts, label and id, counted from 0."""

    header: RawRecord | None
    names: list[str]
    first: int
    second: int
    label: int | None
    id: int | None
    annotator: int | None
    group: int | None
    seen_labels: frozenset[str]
    ragged: bool
    other_verdicts: list[str]
    """The other columns that hold both yes and no."""

    def fit(self, fields: list[str]) -> bool:
        """Whether a record has the right number of fields."""
        if self.ragged:
            return len(fields) > max(self.first, self.second, self.label or 0, self.id or 0)
        return has_width(fields, len(self.names))

    def plausible(self, fields: list[str]) -> bool:
        """Whether a full record has something like a label in the label's place."""
        if self.label is None:
            return True
        value = fields[self.label]
        return value in self.seen_labels or is_label(value) or is_number(value)

    def roles(self) -> dict[str, str | None]:
        """Name the column that plays each role."""
        roles = {"first": self.first, "second": self.second, "label": self.label, "id": self.id}
        more = {"annotator": self.annotator, "group": self.group}
        roles |= {role: index for role, index in more.items() if index is not None}
        return {k: None if v is None else _title(self.names, v) for k, v in roles.items()}

    def others(self) -> dict[int, str]:
        """Name each column that is neither a text nor the id, by its position."""
        found: dict[int, str] = {}
        for index in range(len(self.names)):
            if index not in (self.first, self.second, self.id):
                found[index] = names.unused(_title(self.names, index), found.values(), "other_")
        return found


def find_columns(
    head: list[RawRecord], given_names: list[str] | None, options: ReadOptions
) -> Columns:
    """Judge the columns from the first records."""
    width = len(given_names) if given_names else usual_width(record.fields for record in head)
    header = None if given_names else find_header(head, options)
    column_names = given_names or [""] * width
    if header:
        head = [record for record in head if record.line > header.line]
        column_names = header_names(header.fields, [record.fields for record in head])
    rows = [record.fields for record in head if has_width(record.fields, len(column_names))]
    if not rows:
        found = f", and line {head[0].line} has {len(head[0].fields)}" if head else ""
        raise InputError(
            f"It holds no pair: a record should have {len(column_names)} fields{found}."
        )
    sample = _Sample(column_names, [list(column) for column in zip(*rows, strict=False)])
    label = sample.named(options.label_column, "label_column")
    identity = sample.named(options.id_column, "id_column")
    annotator = sample.named(options.annotator_column, "annotator_column")
    if annotator is None:
        annotator = next((i for i in names.annotator_columns(column_names) if i != label), None)
    aside = {find_column(column_names, options.trusted_column or "")}
    if (group := sample.named(options.group_column, "group_column")) is not None:
        aside.add(group)
    first, second = sample.texts(options, taken={label, identity, annotator, *aside})
    if label is None:
        label = sample.label(options, taken={first, second, identity, annotator, *aside})
    if identity is None:
        identity = sample.identity(taken={first, second, label})
    if len({first, second, label}) < 3:
        raise InputError("The two texts and the label must be three different columns.")
    is_negated = label is not None and names.is_negated(column_names[label])
    if is_negated and options.needs_labels and not options.positive_label:
        raise InputError(
            f"Its label is {column_names[label or 0]}, so 1 may not be a match. "
            f"Name the value that is with {option('positive_label')}."
        )
    seen = frozenset(() if label is None else sample.columns[label])
    verdicts = [
        _title(column_names, index)
        for index, values in enumerate(sample.columns)
        if index not in (label, identity, annotator, *aside) and labels.are_verdicts(values)
    ]
    roles = first, second, label, identity, annotator, group
    return Columns(header, column_names, *roles, seen, options.ragged, verdicts)


def find_list_columns(
    column_names: list[str], rows: list[list[str]], text_column: str | None, id_column: str | None
) -> tuple[int, int | None]:
    """Find the text and any id of a list, from its first rows."""
    sample = _Sample(column_names, [list(column) for column in zip(*rows, strict=False)])
    text, identity = sample.named(text_column, "text_column"), sample.named(id_column, "id_column")
    if identity is None and len(column_names) > 1:
        identity = sample.identity(taken={text})
    return sample.only_text(taken={identity}) if text is None else text, identity


def find_column(column_names: list[str], name: str) -> int | None:
    """Find a column by its name, in any letter case or without its path, or by number from 1."""
    for spell in (str, names.normalise):
        if spell(name) and spell(name) in (spelt := list(map(spell, column_names))):
            return spelt.index(spell(name))
    if name.isdigit():
        return int(name) - 1 if 1 <= int(name) <= len(column_names) else None
    leaves = [*map(names.leaf, column_names)]
    return leaves.index(name) if name and leaves.count(name) == 1 else None


@dataclass(frozen=True)
class _Sample:
    """The first values of each column."""

    names: list[str]
    columns: list[list[str]]

    def named(self, name: str | None, key: str) -> int | None:
        """Find the column that an option names, or numbers from 1."""
        if name is None:
            return None
        if (found := find_column(self.names, name)) is not None:
            return found
        known = [each or str(number) for number, each in enumerate(self.names, 1)]
        raise InputError(f"{option(key)}: {unknown('column', name, known)}")

    def texts(self, options: ReadOptions, taken: set[int | None]) -> tuple[int, int]:
        """Find the two texts."""
        if options.text_columns:
            first, second = (self.named(name, "text_columns") for name in options.text_columns)
            assert first is not None
            assert second is not None
            return first, second
        taken = taken | set(names.label_columns(self.names)[0])
        free = [index for index in range(len(self.names)) if index not in taken]
        wordy = [
            index for index in free if not self._is(index, is_coded) and any(self.columns[index])
        ]
        possible = {index for index in free if not self._is(index, is_label) or not wordy}
        couples = [c for c in names.text_couples(self.names) if {*c[:2]} <= possible]
        varied = [index for index in wordy if not self._is_category(index)]
        prose = [index for index in varied if self._is(index, is_prose)]
        for found in (
            [(a, b) for a, b, usual in couples if usual and {a, b} & {*varied}],
            [(a, b) for a, b, _ in couples if {a, b} <= {*varied}],
            *(list(combinations(indices, 2)) for indices in (wordy, varied, prose)),
            [(a, b) for a, b, usual in couples if usual],
        ):
            if len(found) == 1:
                return found[0]
        raise InputError(
            f"Cannot tell which two columns are the texts, among {self._show(free)}. "
            f"Name them with {option('text_columns')}."
        )

    def only_text(self, taken: set[int | None]) -> int:
        """Find the one column of texts."""
        free = [index for index in range(len(self.names)) if index not in taken]
        wordy = [i for i in free if any(self.columns[i]) and not self._is(i, is_coded)]
        named = [i for i in wordy if names.names_a_text(self.names[i])]
        varied = [index for index in wordy if not self._is_category(index)]
        prose = [index for index in varied if self._is(index, is_prose)]
        if all(names.normalise(self.names[i]).endswith("name") for i in named):
            # A product's name is its text, but a customer's name is not that of a complaint.
            named = [*{*named, *prose}]
        only = free if len(self.names) == 1 else wordy
        for found in (only, named, varied, prose):
            if len(found) == 1:
                return found[0]
        raise InputError(
            f"Cannot tell which column has the texts, among {self._show(free)}. "
            "Name it with --text-column."
        )

    def label(self, options: ReadOptions, taken: set[int | None]) -> int | None:
        """Find the label, if there is one. An option that describes labels narrows the choice."""
        ids = [i for i in names.id_columns(self.names) if self.names[i] or any(self.names)]
        # What `predict` wrote is no one's verdict.
        taken = taken | {i for i, name in enumerate(self.names) if name == "predicted_label"}
        free = [i for i in range(len(self.names)) if i not in taken]
        described = [
            i
            for i in free
            if i not in ids and labels.fit(self.columns[i], options) and not self._is_serial(i)
        ]
        free = described or free
        sure, maybe = ([i for i in found if i in free] for found in names.label_columns(self.names))
        # In `source` and `target`, the target is not a label.
        maybe = [i for i in maybe if self._is(i, is_coded) or not self._is_coupled(i)]
        unnamed = [i for i in free if not self.names[i] and any(self.columns[i])]
        binary = [i for i in free if i not in ids and self._is(i, labels.is_label_or_sign)]
        others = [i for i in unnamed if i not in ids and not self._is_serial(i)]
        for found in (
            sure,
            [i for i in maybe if i in binary],
            maybe,
            described,
            [i for i in binary if not self._is_serial(i)],
            [i for i in binary if all(map(is_label, self.columns[i]))],
            [i for i in others if self._is(i, is_number) or self._is_category(i)],
        ):
            if len({tuple(self.columns[i]) for i in found}) > 1 and options.needs_labels:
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
        return mostly(self.columns[index], kind)

    def _is_coupled(self, index: int) -> bool:
        return any(index in couple[:2] for couple in names.text_couples(self.names))

    def _is_category(self, index: int) -> bool:
        return are_categories(self.columns[index])

    def _is_serial(self, index: int) -> bool:
        return are_serial(self.columns[index])

    def _show(self, indices: list[int]) -> str:
        shown = (f"{_title(self.names, i)} ({self.columns[i][0][:25]!r})" for i in indices[:12])
        return ", ".join(shown) or "none"


def _title(column_names: list[str], index: int) -> str:
    return column_names[index] or f"column {index + 1}"
