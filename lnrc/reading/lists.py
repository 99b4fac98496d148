"""Reading a list of single texts: a column of any table, or plain lines."""

import logging
from typing import NamedTuple

from lnrc.config.dataset import ListOptions
from lnrc.reading.columns import find_list_columns
from lnrc.reading.formats.opening import Readable, opened_table
from lnrc.reading.formats.plain_lines import PLAIN_LINES
from lnrc.reading.formats.table import RawRecord, has_width, usual_width
from lnrc.reading.header import find_header, header_names
from lnrc.reading.names import names_a_text, normalise
from lnrc.utils.errors import InputError

_MOST_TITLE_ROWS = 5
_log = logging.getLogger(__name__)


class TextList(NamedTuple):
    """The texts that are not blank, each with its place among the file's records and any id."""

    texts: list[str]
    rows: list[int]
    ids: list[str] | None


def read_list(source: Readable, options: ListOptions) -> TextList:
    """Read a file or a DataFrame. A record without a text is counted in a warning."""
    with opened_table(source, options) as (name, table, _):
        head = table.head()
        header = None if table.names else _header(head, options, table.format != PLAIN_LINES)
        below = header.line if header else 0
        rows = [record.fields for record in head if record.line > below]
        names = table.names or (
            header_names(header.fields, rows) if header else [""] * usual_width(rows)
        )
        if not (rows := [row for row in rows if has_width(row, len(names))]):
            raise InputError("It holds no text.")
        text, identity = find_list_columns(names, rows, options)
        records = [each for each in table.records(lambda fields: True) if each.line > below]
    kept = {
        position: fields
        for position, (_, fields, fault, _) in enumerate(records)
        if not fault and has_width(fields, len(names)) and fields[text]
    }
    if left := [str(each.line) for n, each in enumerate(records) if n not in kept]:
        shown = f"{table.unit} {', '.join(left[:5])}{', …' if left[5:] else ''}"
        _log.warning("%s: left out, as blank or malformed: %d (%s).", name, len(left), shown)
    if not kept:
        raise InputError(f"{name} holds no text.")
    _log.info(
        "%s: %s texts, under %r.", name, f"{len(kept):,}", names[text] or f"column {text + 1}"
    )
    ids = None if identity is None else [fields[identity] for fields in kept.values()]
    return TextList([fields[text] for fields in kept.values()], [*kept], ids)


def _header(head: list[RawRecord], options: ListOptions, may_have_title: bool) -> RawRecord | None:
    """Find the row that names the columns. A lone first text is one only by a usual name."""
    width, wanted = usual_width(each.fields for each in head), normalise(options.text_column or "")
    full = [each for each in head[:_MOST_TITLE_ROWS] if has_width(each.fields, width)]
    if options.header is not None:
        return next(iter(full), None) if options.header else None
    for record in full if may_have_title else full[:1]:
        is_short = all(len(each.split()) < 4 for each in record.fields)
        if is_short and any(map(names_a_text, record.fields)):
            return record
        if wanted and wanted in map(normalise, record.fields):
            return record
    return find_header(head, options) if width > 1 else None
