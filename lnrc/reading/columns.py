"""Which columns are the texts, the label and the id.

Names decide where they are known, and content where they are not. Anything ambiguous is an error
that names the option which settles it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from lnrc.config.dataset import ReadOptions
from lnrc.reading import labels, names
from lnrc.reading.formats.table import Table, has_width
from lnrc.reading.labels import is_label
from lnrc.reading.names import ANY_ID, columns_named
from lnrc.reading.values import CODE, are_categories, is_coded, is_number, is_prose, mostly
from lnrc.utils.errors import InputError, option, unknown


class UnknownColumnError(InputError):
    """The option `key` names a column that a file lacks."""

    def __init__(self, key: str, name: str, known: Iterable[str]) -> None:
        super().__init__(f"{option(key)}: {unknown('column', name, known)}")
        self.key = key


class Column:
    """A column's position from 0, its first values, and what kind of thing those are."""

    def __init__(self, index: int, name: str, values: list[str]) -> None:
        self.index, self.name, self.values = index, name, values
        self.title = name or f"column {index + 1}"
        self.is_coded, self.is_category = mostly(values, is_coded), are_categories(values)
        is_whole = all(CODE.fullmatch(value) and "." not in value for value in values)
        self.is_serial = is_whole and len(set(values)) > 0.9 * len(values)
        self.has_words = any(values) and not self.is_coded
        self.is_varied = self.has_words and not self.is_category
        self.is_prose = self.is_varied and mostly(values, is_prose)

    def is_named(self, *roles: str) -> bool:
        """Whether its name is a usual one for any of some roles."""
        return bool(columns_named([self.name], *roles))


@dataclass(frozen=True)
class Columns:
    """The column that plays each role."""

    first: Column
    second: Column
    label: Column | None
    id: Column | None
    annotator: Column | None
    group: Column | None
    other_verdicts: list[str]
    """The other columns that hold both yes and no."""

    def roles(self) -> dict[str, Column]:
        """Return the columns of the roles that are played."""
        return {role: each for role, each in vars(self).items() if isinstance(each, Column)}


def find_columns(table: Table, options: ReadOptions) -> Columns:
    """Judge a table of pairs by its first records."""
    if not (every := _columns_of(table)):
        width, head = len(table.names or ()), table.head
        found = f", and line {head[0].line} has {len(head[0].fields)}" if head else ""
        expected = f": a record should have {width} fields{found}" if width else ""
        raise InputError(f"It holds no pair{expected}.")
    label, identity, annotator, group = (
        _told(every, getattr(options, key), key)
        for key in ("label_column", "id_column", "annotator_column", "group_column")
    )
    people = (each for each in every if each.is_named("annotator") and each is not label)
    annotator = annotator or next(people, None)
    gold = find_column([each.name for each in every], options.gold_column or "")
    free = [c for c in every if c not in (label, identity, annotator, group) and c.index != gold]
    first, second = _texts(every, free, options)
    label = label or _label(every, [c for c in free if c not in (first, second)], options)
    identity = identity or _identity([c for c in every if c not in (first, second, label)])
    if len({first, second, label}) < 3:
        raise InputError("The two texts and the label must be three different columns.")
    is_negated = label and label.is_named("negated label")
    if label and is_negated and options.needs_labels and not options.positive_label:
        raise InputError(
            f"Its label is {label.name}, so 1 may not be a match. "
            f"Name the value that is with {option('positive_label')}."
        )
    others = (each for each in free if each not in (label, identity))
    verdicts = [each.title for each in others if labels.are_verdicts(each.values)]
    return Columns(first, second, label, identity, annotator, group, verdicts)


def find_list_columns(
    table: Table, text_column: str | None, id_column: str | None
) -> tuple[Column, Column | None]:
    """Find the text and any id of a list, from its first records."""
    if not (every := _columns_of(table)):
        raise InputError("It holds no text.")
    text, identity = _told(every, text_column, "text_column"), _told(every, id_column, "id_column")
    if len(every) == 1:
        return every[0], identity
    identity = identity or _identity([each for each in every if each is not text])
    free = [each for each in every if each is not identity]
    wordy, prose = [c for c in free if c.has_words], [c for c in free if c.is_prose]
    named = [each for each in wordy if names.names_a_text(each.name)]
    if all(names.normalise(each.name).endswith("name") for each in named):
        # A product's name is its text, but a customer's name is not that of a complaint.
        named = [*{*named, *prose}]
    guesses = [wordy, named, [c for c in free if c.is_varied], prose]
    # A column that is named for the texts and is blank may be filled further down, or be a fault.
    if any(each.is_named("sentence") and each.name and not any(each.values) for each in free):
        guesses = [[each for each in wordy if each.name and each.is_named("sentence")]]
    for found in ([text] if text else [], *guesses):
        if len(found) == 1:
            return found[0], identity
    raise InputError(
        f"Cannot tell which column has the texts, among {_show(free)}. Name it with --text-column."
    )


def find_column(column_names: list[str], name: str) -> int | None:
    """Find a column by its name, in any letter case or without its path, or by number from 1."""
    for spell in (str, names.normalise):
        if spell(name) and spell(name) in (spelt := list(map(spell, column_names))):
            return spelt.index(spell(name))
    if name.isdigit():
        return int(name) - 1 if 1 <= int(name) <= len(column_names) else None
    leaves = [*map(names.leaf, column_names)]
    return leaves.index(name) if name and leaves.count(name) == 1 else None


def _columns_of(table: Table) -> list[Column]:
    """Classify a table's columns. There are none if no record has a field for each."""
    titles = table.names or []
    rows = [record.fields for record in table.head if has_width(record.fields, len(titles))]
    return [Column(n, name, [row[n] for row in rows]) for n, name in enumerate(titles) if rows]


def _told(every: list[Column], name: str | None, key: str) -> Column | None:
    """Find the column that an option names, or numbers from 1."""
    if name is None:
        return None
    if (found := find_column([each.name for each in every], name)) is None:
        raise UnknownColumnError(key, name, (each.name or str(each.index + 1) for each in every))
    return every[found]


def _texts(every: list[Column], free: list[Column], options: ReadOptions) -> tuple[Column, ...]:
    if options.text_columns:
        return (*filter(None, (_told(every, n, "text_columns") for n in options.text_columns)),)
    free = [each for each in free if not each.is_named("label")]
    wordy, varied = [c for c in free if c.has_words], [c for c in free if c.is_varied]
    possible = {each for each in free if not (wordy and mostly(each.values, is_label))}
    couples = [(a, b, usual) for a, b, usual in _couples(every) if {a, b} <= possible]
    for found in (
        [(a, b) for a, b, usual in couples if usual and (a.is_varied or b.is_varied)],
        [(a, b) for a, b, _ in couples if a.is_varied and b.is_varied],
        *([*combinations(own, 2)] for own in (wordy, varied, [c for c in free if c.is_prose])),
        [(a, b) for a, b, usual in couples if usual],
    ):
        if len(found) == 1:
            return found[0]
    raise InputError(
        f"Cannot tell which two columns are the texts, among {_show(free)}. "
        f"Name them with {option('text_columns')}."
    )


def _label(every: list[Column], free: list[Column], options: ReadOptions) -> Column | None:
    """Find the label, if there is one. An option that describes labels narrows the choice."""
    has_names = any(each.name for each in every)
    ids = [each for each in every if has_names and each.is_named(*ANY_ID)]
    # What `predict` wrote is no one's verdict.
    free = [each for each in free if each.name != "predicted_label"]
    described = [c for c in free if not (c in ids or c.is_serial) and labels.fit(c.values, options)]
    free = described or free
    # In `source` and `target`, the target is not a label.
    texts = {each for a, b, _ in _couples(every) for each in (a, b) if not each.is_coded}
    maybe = [each for each in free if each.is_named("possible label") and each not in texts]
    binary = [c for c in free if c not in ids and mostly(c.values, labels.is_label_or_sign)]
    unnamed = [c for c in free if any(c.values) and not (has_names or c.is_serial)]
    for found in (
        [each for each in free if each.is_named("label")],
        [each for each in maybe if each in binary],
        maybe,
        described,
        [each for each in binary if not each.is_serial],
        [each for each in binary if all(map(is_label, each.values))],
        [each for each in unnamed if each.is_category or mostly(each.values, is_number)],
    ):
        if len({tuple(each.values) for each in found}) > 1 and options.needs_labels:
            raise InputError(
                f"Cannot tell which column is the label, among {_show(found)}. "
                f"Name it with {option('label_column')}."
            )
        if found:
            return found[0]
    return None


def _identity(free: list[Column]) -> Column | None:
    """Find the column that names each record, if there is one."""
    named = (each for role in ANY_ID for each in free if each.is_named(role))
    return next((each for each in named if each.name or each.is_serial), None)


def _couples(every: list[Column]) -> list[tuple[Column, Column, bool]]:
    couples = names.text_couples([each.name for each in every])
    return [(every[a], every[b], usual) for a, b, usual in couples]


def _show(columns: list[Column]) -> str:
    return ", ".join(f"{each.title} ({each.values[0][:25]!r})" for each in columns[:12]) or "none"
