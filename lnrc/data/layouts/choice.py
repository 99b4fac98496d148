"""The list of layouts, and giving a table the first that fits it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from lnrc.config.dataset import ReadOptions
from lnrc.data.layouts import (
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
)
from lnrc.data.layouts.records import FileLayout, Record, Unfolded, column_names
from lnrc.data.readers.header import find_header, header_names
from lnrc.data.readers.names import unused
from lnrc.data.readers.nested import flatten
from lnrc.data.readers.table import ABSENT, HEAD, RawRecord, Table, has_width, usual_width

LAYOUTS: tuple[FileLayout, ...] = (
    label_studio,
    label_studio_flat,
    argilla,
    prodigy,
    doccano,
    crowd_platforms,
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
    unfolded: Unfolded | None = None


def lay_out(table: Table, options: ReadOptions) -> LaidOut:
    """Apply the layout that a table has, if it has one."""
    head = [r.values for r in islice(_named(table, options), HEAD) if isinstance(r, Record)]
    for layout in (each for each in LAYOUTS if head and each.fits(head, options)):
        records = list(_named(table, options))
        if unfolded := layout.unfold([r for r in records if isinstance(r, Record)], options):
            faulty = [record for record in records if isinstance(record, RawRecord)]
            unfolded = unfolded if unfolded.texts else _with_fields_joined(unfolded, options)
            told = {"label_column": unfolded.label, "text_columns": unfolded.texts}
            options = options.model_copy(update={k: v for k, v in told.items() if v})
            return LaidOut(_as_table(table, unfolded, faulty), options, layout.NAME, unfolded)
    return LaidOut(table, options)


def _with_fields_joined(tasks: Unfolded, options: ReadOptions) -> Unfolded:
    """What a labelling tool has shown may itself be two records."""
    head = [record.values for record in tasks.records[:HEAD]]
    joined = two_records.unfold(tasks.records, options) if two_records.fits(head, options) else None
    return replace(tasks, records=joined.records, texts=joined.texts) if joined else tasks


def _named(table: Table, options: ReadOptions) -> Iterator[Record | RawRecord]:
    """Yield each record by its columns' names, or as it stands with its fault."""
    if table.items:
        for position, (line, item) in enumerate(table.items()):
            if isinstance(item, dict):
                yield Record(line, position, item)
            else:
                fault = str(item) if isinstance(item, Exception) else "not an object"
                yield RawRecord(line, [], fault, position)
        return
    head = [r for r in islice(table.records(lambda fields: False), HEAD) if not r.fault]
    header = (
        None if table.names else find_header(head, usual_width(r.fields for r in head), options)
    )
    if header is None:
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
        yield RawRecord(line, fields, fault, position) if fault else Record(line, position, values)


def _as_table(table: Table, unfolded: Unfolded, faulty: list[RawRecord]) -> Table:
    rows = [flatten(record.values) for record in unfolded.records]
    names = column_names(rows)
    sound = [
        RawRecord(record.line, [row.get(name, ABSENT) for name in names], "", record.position)
        for record, row in zip(unfolded.records, rows, strict=True)
    ]
    records = sorted([*sound, *faulty], key=lambda record: record.line)
    items = table.items if unfolded.only_joins else None
    return replace(table, records=lambda _: iter(records), names=names, items=items)
