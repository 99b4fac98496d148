"""The list of layouts, and turning a table into pairs by the first layout that fits it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from lnrc.config.dataset import ReadOptions
from lnrc.reading.columns import find_column
from lnrc.reading.formats.nested import flatten
from lnrc.reading.formats.table import ABSENT, HEAD, RawRecord, Table, has_width
from lnrc.reading.header import find_header, header_names
from lnrc.reading.layouts import (
    argilla,
    crowd_platforms,
    doccano,
    label_studio,
    label_studio_flat,
    matches_alone,
    one_cell,
    prodigy,
    queries,
    two_records,
    vote_columns,
    vote_lists,
)
from lnrc.reading.layouts.records import (
    Cells,
    ExtractedPairs,
    FileLayout,
    NamedRecord,
    column_names,
)
from lnrc.reading.names import unused
from lnrc.utils.errors import InputError, option, unknown

LAYOUTS: tuple[FileLayout, ...] = (
    label_studio,
    label_studio_flat,
    argilla,
    prodigy,
    doccano,
    crowd_platforms,
    vote_columns,
    vote_lists,
    queries,
    matches_alone,
    two_records,
    one_cell,
)
PLAIN = "a pair in each record"


@dataclass(frozen=True)
class LaidOut:
    """A table with a pair in each record, and the options by which to read it."""

    table: Table
    options: ReadOptions
    name: str = PLAIN
    extracted: ExtractedPairs | None = None


def apply_layout(table: Table, options: ReadOptions) -> LaidOut:
    """Apply the layout that a table has, if it has one."""
    head = [r.values for r in islice(_named(table, options), HEAD) if isinstance(r, NamedRecord)]
    for layout in (each for each in LAYOUTS if head and each.fits(head, options)):
        records = list(_named(table, options))
        options = _with_annotator_found(options, head)
        if extracted := layout.extract_pairs(
            [r for r in records if isinstance(r, NamedRecord)], options
        ):
            faulty = [record for record in records if isinstance(record, RawRecord)]
            extracted = extracted if extracted.texts else _with_fields_joined(extracted, options)
            told = {"label_column": extracted.label, "text_columns": extracted.texts}
            changes = {key: value for key, value in told.items() if value}
            # The layout has found the annotators itself.
            found = {"annotator_column": None} if extracted.answers else {}
            options = options.model_copy(update=changes | found)
            return LaidOut(_as_table(table, extracted, faulty), options, layout.NAME, extracted)
    return LaidOut(table, options)


def _with_annotator_found(options: ReadOptions, head: list[Cells]) -> ReadOptions:
    """Spell `annotator_column` as the file does. A layout would pass over one that it lacks."""
    if options.annotator_column is None:
        return options
    known = column_names([*head, *map(flatten, head)])
    if (found := find_column(known, options.annotator_column)) is None:
        fault = unknown("column", options.annotator_column, known)
        raise InputError(f"{option('annotator_column')}: {fault}")
    return options.model_copy(update={"annotator_column": known[found]})


def _with_fields_joined(tasks: ExtractedPairs, options: ReadOptions) -> ExtractedPairs:
    """Join each side's fields into a text, if a labelling tool's tasks show two records each."""
    head = [record.values for record in tasks.records[:HEAD]]
    joined = (
        two_records.extract_pairs(tasks.records, options)
        if two_records.fits(head, options)
        else None
    )
    return replace(tasks, records=joined.records, texts=joined.texts) if joined else tasks


def _named(table: Table, options: ReadOptions) -> Iterator[NamedRecord | RawRecord]:
    """Yield each record by its columns' names, or as it stands with its fault."""
    if table.items:
        for position, (line, item) in enumerate(table.items()):
            if isinstance(item, dict):
                yield NamedRecord(line, position, item, table.part_of(line))
            else:
                fault = str(item) if isinstance(item, Exception) else "not an object"
                yield RawRecord(line, [], fault, position)
        return
    head = table.head()
    if table.names or (header := find_header(head, options)) is None:
        return
    names: list[str] = []
    rows = [record.fields for record in head if record.line > header.line]
    for name in header_names(header.fields, rows):
        names.append(unused(name, names, "other_"))
    body = (record for record in table.records(lambda fields: True) if record.line > header.line)
    for position, (line, fields, fault, _) in enumerate(body):
        if fields == header.fields:
            fault = "a repeat of the header"
        elif not (fault or options.ragged or has_width(fields, len(names))):
            fault = f"{len(fields)} field{'s' * (len(fields) != 1)} where {len(names)} are expected"
        values = dict(zip(names, fields, strict=False))
        yield (
            RawRecord(line, fields, fault, position)
            if fault
            else NamedRecord(line, position, values, table.part_of(line))
        )


def _as_table(table: Table, extracted: ExtractedPairs, faulty: list[RawRecord]) -> Table:
    rows = [flatten(record.values) for record in extracted.records]
    names = column_names(rows)
    sound = [
        RawRecord(record.line, [row.get(name, ABSENT) for name in names], "", record.position)
        for record, row in zip(extracted.records, rows, strict=True)
    ]
    records = sorted([*sound, *faulty], key=lambda record: record.line)
    items = table.items if extracted.only_joins else None
    return replace(table, records=lambda _: iter(records), names=names, items=items)
