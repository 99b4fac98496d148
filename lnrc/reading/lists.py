"""Reading a list of single texts: a column of any table, or plain lines."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from lnrc.config.dataset import ListOptions
from lnrc.reading.columns import find_column, find_list_columns
from lnrc.reading.formats.opening import Source, opened_table
from lnrc.reading.formats.table import Table, has_width
from lnrc.utils.errors import InputError, about

_log = logging.getLogger(__name__)


class TextList(NamedTuple):
    """The texts that are not blank, each with its place among the file's records and any id."""

    texts: list[str]
    rows: list[int]
    ids: list[str] | None


def read_lists(sources: Sequence[Source], options: ListOptions) -> list[TextList]:
    """Read files or DataFrames. A record without a text is counted in a warning.

    An option that names a column applies to the lists that have it, and `A,B` names one in each.
    """
    tables = []
    for source in sources:
        with opened_table(source, options) as table:
            tables.append(table)
    text, identity = (_in_each(name, tables) for name in (options.text_column, options.id_column))
    return [*map(_text_list, tables, text, identity)]


def _in_each(name: str | None, tables: list[Table]) -> Sequence[str | None]:
    """Return what a column's name stands for in each list."""
    found = [None if find_column(t.names or [], name or "") is None else name for t in tables]
    if not name or any(found):
        return found
    return parts if len(parts := name.split(",")) == len(tables) else [name] * len(tables)


def _text_list(table: Table, text_column: str | None, id_column: str | None) -> TextList:
    name, width, kept, left = table.name, len(table.names or ()), {}, []
    with about(name):
        text, identity = find_list_columns(table, text_column, id_column)
        for position, (line, fields, fault, _) in enumerate(table.body()):
            if not fault and has_width(fields, width) and fields[text.index]:
                kept[position] = fields
            else:
                left.append(str(line))
    if width == 1 and table.header and next(table.records(bool)).line < table.header.line:
        said = "%s: what stands above the header %r is left out. If it is texts, give --no-header."
        _log.warning(said, name, text.name)
    if left:
        shown = f"{table.unit} {', '.join(left[:5])}{', …' if left[5:] else ''}"
        _log.warning("%s: left out, as blank or malformed: %d (%s).", name, len(left), shown)
    if not kept:
        raise InputError(f"{name} holds no text.")
    _log.info("%s: %s texts, under %r.", name, f"{len(kept):,}", text.title)
    ids = [fields[identity.index] for fields in kept.values()] if identity else None
    return TextList([fields[text.index] for fields in kept.values()], [*kept], ids)
