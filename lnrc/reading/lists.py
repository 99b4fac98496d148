"""Reading a list of single texts: a column of any table, or plain lines."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from lnrc.config.dataset import ListOptions
from lnrc.reading.columns import find_column, find_list_columns
from lnrc.reading.formats.opening import Readable, opened_table
from lnrc.reading.formats.plain_lines import PLAIN_LINES
from lnrc.reading.formats.table import RawRecord, has_width, usual_width
from lnrc.reading.header import find_header, header_names
from lnrc.reading.names import id_columns, names_a_text, normalise
from lnrc.reading.values import is_number
from lnrc.utils.errors import InputError

_MOST_TITLE_ROWS = 5
_log = logging.getLogger(__name__)


class TextList(NamedTuple):
    """The texts that are not blank, each with its place among the file's records and any id."""

    texts: list[str]
    rows: list[int]
    ids: list[str] | None


class _Body(NamedTuple):
    """A file's records below its header, and the well-formed ones among the first of them."""

    name: str
    unit: str
    columns: list[str]
    records: list[RawRecord]
    first_rows: list[list[str]]


def read_lists(sources: Sequence[Readable], options: ListOptions) -> list[TextList]:
    """Read files or DataFrames. A record without a text is counted in a warning.

    An option that names a column applies to the lists that have it, and `A,B` names one in each.
    """
    bodies = [_read_body(source, options) for source in sources]
    text, identity = (_in_each(name, bodies) for name in (options.text_column, options.id_column))
    return [*map(_text_list, bodies, text, identity)]


def _in_each(name: str | None, bodies: list[_Body]) -> Sequence[str | None]:
    """Return what a column's name stands for in each list."""
    found = [None if find_column(body.columns, name or "") is None else name for body in bodies]
    if not name or any(found):
        return found
    return parts if len(parts := name.split(",")) == len(bodies) else [name] * len(bodies)


def _read_body(source: Readable, options: ListOptions) -> _Body:
    with opened_table(source, options) as (name, table, _):
        head = table.head()
        header = None if table.names else _header(head, options, table.format == PLAIN_LINES)
        below = header.line if header else 0
        rows = [record.fields for record in head if record.line > below]
        names = table.names or (
            header_names(header.fields, rows) if header else [""] * usual_width(rows)
        )
        if not (rows := [row for row in rows if has_width(row, len(names))]):
            raise InputError("It holds no text.")
        records = [each for each in table.records(lambda fields: True) if each.line > below]
    if len(names) == 1 and head[0].line < below:
        said = "%s: what stands above the header %r is left out. If it is texts, give --no-header."
        _log.warning(said, name, names[0])
    return _Body(name, table.unit, names, records, rows)


def _text_list(body: _Body, text_column: str | None, id_column: str | None) -> TextList:
    name, unit, names, records, rows = body
    try:
        text, identity = find_list_columns(names, rows, text_column, id_column)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    kept = {
        position: fields
        for position, (_, fields, fault, _) in enumerate(records)
        if not fault and has_width(fields, len(names)) and fields[text]
    }
    if left := [str(each.line) for n, each in enumerate(records) if n not in kept]:
        shown = f"{unit} {', '.join(left[:5])}{', …' if left[5:] else ''}"
        _log.warning("%s: left out, as blank or malformed: %d (%s).", name, len(left), shown)
    if not kept:
        raise InputError(f"{name} holds no text.")
    _log.info(
        "%s: %s texts, under %r.", name, f"{len(kept):,}", names[text] or f"column {text + 1}"
    )
    ids = None if identity is None else [fields[identity] for fields in kept.values()]
    return TextList([fields[text] for fields in kept.values()], [*kept], ids)


def _header(head: list[RawRecord], options: ListOptions, is_plain: bool) -> RawRecord | None:
    """Find the top row that is most like the columns' names, if any is like them."""
    if options.header is False:
        return None
    width = usual_width(each.fields for each in head)
    top = [each for each in head[:_MOST_TITLE_ROWS] if has_width(each.fields, width)]
    full = [each for each in top if sum(map(bool, each.fields)) >= min(2, width)]
    given = f"{options.text_column or ''},{options.id_column or ''}"
    wanted = {normalise(name) for name in given.split(",") if name and not name.isdigit()}

    def likeness(record: RawRecord) -> int:
        names = [name for name in record.fields if name]
        if wanted & {*map(normalise, names)}:
            return 100
        if any(is_number(name) or len(name.split()) > 3 for name in names):
            return 0
        # Two words, such as "Change name", may be a text. They are a name only at a table's top.
        is_top = record is full[0] and not is_plain
        texts = sum(
            1 if " " in n else 2 for n in names if names_a_text(n) and (is_top or " " not in n)
        )
        return texts + (2 * len(id_columns(names)) if width > 1 else 0)

    best = max(full[:1] if is_plain else full, key=likeness, default=None)
    if best and (options.header or likeness(best)):
        return best
    return find_header(head, options) if width > 1 else None
