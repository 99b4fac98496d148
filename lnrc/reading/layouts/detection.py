"""The list of layouts, and turning a table into pairs by the first layout that fits it."""

from collections.abc import Iterator
from dataclasses import replace

from lnrc.config.dataset import ReadOptions
from lnrc.reading.columns import UnknownColumnError, find_column
from lnrc.reading.formats.nested import column_names, flatten
from lnrc.reading.formats.table import ABSENT, RawRecord, Table, has_width, width_fault
from lnrc.reading.layouts import (
    argilla,
    crowd_platforms,
    doccano,
    label_studio,
    one_cell,
    prodigy,
    queries,
    several_labels,
    two_records,
)
from lnrc.reading.layouts.records import ExtractedPairs, NamedRecord, Records
from lnrc.reading.names import made_distinct

PLAIN, MATCHES_ALONE = "a pair in each record", "matches alone"
LAYOUTS = {
    "Label Studio": label_studio.from_tasks,
    "Label Studio, a row for each annotation": label_studio.from_annotations,
    "Argilla": argilla.extract_pairs,
    "Prodigy": prodigy.extract_pairs,
    "doccano": doccano.extract_pairs,
    "MTurk or Toloka": crowd_platforms.extract_pairs,
    "a column of votes for each annotator": several_labels.in_columns,
    "a list of votes in each record": several_labels.in_lists,
    "a query with matches and non-matches": queries.with_non_matches,
    MATCHES_ALONE: queries.matches_alone,
    "two records with several fields each": two_records.extract_pairs,
    "both texts in one cell": one_cell.extract_pairs,
}


def apply_layout(table: Table, options: ReadOptions) -> tuple[str, ExtractedPairs, Table]:
    """Return the name of a table's layout, what that found, and a table with a pair a record."""
    faulty: dict[int, RawRecord] = {}
    records = Records(lambda: _named(table, options, faulty), options)
    if records.head and (name := options.annotator_column) is not None:
        # A layout would pass over a column that is spelt otherwise in the file.
        known = column_names([*records.head, *map(flatten, records.head)])
        if (found := find_column(known, name)) is None:
            raise UnknownColumnError("annotator_column", name, known)
        records.options = options.model_copy(update={"annotator_column": known[found]})
    for name, extract_pairs in LAYOUTS.items():
        if records.head and (pairs := extract_pairs(records)):
            # A labelling tool's tasks may show two records each.
            shown = Records(pairs.records.__iter__, options)
            if not pairs.texts and (joined := two_records.extract_pairs(shown)):
                pairs = replace(pairs, records=joined.records, texts=joined.texts)
            return name, pairs, _as_table(table, pairs, [*faulty.values()])
    return PLAIN, ExtractedPairs([], keeps_records=True), table


def _named(
    table: Table, options: ReadOptions, faulty: dict[int, RawRecord]
) -> Iterator[NamedRecord]:
    """Yield each record by its columns' names, or put it in `faulty` under its position."""
    if table.items:
        for position, (line, item) in enumerate(table.items()):
            if isinstance(item, dict):
                yield NamedRecord(line, position, item, table.part_of(line))
            else:
                fault = str(item) if isinstance(item, Exception) else "not an object"
                faulty[position] = RawRecord(line, [], fault, position)
    elif table.header:
        names = made_distinct(table.names or (), "other_")
        for position, (line, fields, fault, _) in enumerate(table.body()):
            if fields == table.header.fields:
                fault = "a repeat of the header"
            elif not (fault or options.ragged or has_width(fields, len(names))):
                fault = width_fault(fields, len(names))
            if fault:
                faulty[position] = RawRecord(line, fields, fault, position)
            else:
                values = dict(zip(names, fields, strict=False))
                yield NamedRecord(line, position, values, table.part_of(line))


def _as_table(table: Table, pairs: ExtractedPairs, faulty: list[RawRecord]) -> Table:
    rows = [flatten(record.values) for record in pairs.records]
    names = column_names(rows)
    sound = [
        RawRecord(record.line, [row.get(name, ABSENT) for name in names], "", record.position)
        for record, row in zip(pairs.records, rows, strict=True)
    ]
    records = sorted([*sound, *faulty], key=lambda record: record.line)
    items = table.items if pairs.keeps_records else None
    return replace(table, records=lambda _: iter(records), names=names, items=items, header=None)
