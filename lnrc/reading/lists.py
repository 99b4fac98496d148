"""Reading a list of single texts: columns of any table, or plain lines."""

import logging
from collections.abc import Sequence
from typing import NamedTuple, Self

import pandas as pd

from lnrc.config.dataset import ListOptions
from lnrc.reading.columns import Column, find_column, find_list_columns
from lnrc.reading.formats.nested import with_every_column
from lnrc.reading.formats.opening import Source, opened_table
from lnrc.reading.formats.table import RawRecord, Table, has_width, width_fault
from lnrc.reading.names import ends_like_an_id, made_distinct
from lnrc.utils.errors import InputError, about
from lnrc.utils.formatting import counted

_log = logging.getLogger(__name__)


class TextList(NamedTuple):
    """The texts that are not blank, and the table that they are from."""

    texts: list[str]
    columns: pd.DataFrame
    """Each record's `row`, any `id`, `text` and other columns, under its number in `texts`."""
    table: pd.DataFrame
    """Every record as it was given, those with no text too."""

    @classmethod
    def of(cls, columns: pd.DataFrame, table: pd.DataFrame) -> Self:
        """Number the records that have a text, and then the others."""
        texts = columns.text.to_numpy(object)
        numbers = (texts == "").argsort(kind="stable").argsort()
        return cls(texts[texts != ""].tolist(), columns.set_axis(numbers), table)


def read_lists(sources: Sequence[Source], options: ListOptions) -> list[TextList]:
    """Read files or DataFrames. A record without a text is counted in a warning.

    An option that names a column applies to the lists that have it, and `A,B` names one in each.
    """
    tables = []
    for source in sources:
        with opened_table(source, options) as table:
            tables.append(with_every_column(table))
    text, identity = (_in_each(name, tables) for name in (options.text_column, options.id_column))
    return [*map(_text_list, sources, tables, text, identity)]


def _in_each(name: str | None, tables: list[Table]) -> Sequence[str | None]:
    """Return what a column's name stands for in each list."""
    if name and len(parts := name.split(",")) == len(tables) and not _has(tables[0], name):
        return parts
    found = [name if _has(table, _fields(table, name)[0]) else None for table in tables]
    return found if any(found) else [name] * len(tables)


def _has(table: Table, name: str | None) -> bool:
    return find_column(table.names or [], name or "") is not None


def _fields(table: Table, name: str | None) -> Sequence[str | None]:
    """Split `title+body` into the columns that it joins, unless one column has that name."""
    return [name] if not name or name in (table.names or ()) else name.split("+")


def _text_list(source: Source, table: Table, wanted: str | None, id_name: str | None) -> TextList:
    name, width = table.name, len(table.names or ())
    with about(name):
        found = [find_list_columns(table, each, id_name) for each in _fields(table, wanted)]
        records = [*table.body()]
    joined, kept, left = [text.index for text, _ in found], {}, []
    for position, (line, fields, fault, _) in enumerate(records):
        fault = fault or ("" if has_width(fields, width) else width_fault(fields, width))
        if not fault and (text := " ".join(fields[n] for n in joined if fields[n])):
            kept[position] = text
        else:
            left.append(f"{line}: {fault}" if fault else str(line))
    if width == 1 and table.header and next(table.records(bool)).line < table.header.line:
        said = "%s: what stands above the header %r is left out. If it is texts, give --no-header."
        _log.warning(said, name, found[0][0].name)
    if left:
        shown = f"{table.unit} {', '.join(left[:5])}{', …' if left[5:] else ''}"
        _log.warning("%s: not matched, as blank or malformed: %d (%s).", name, len(left), shown)
    if not kept:
        raise InputError(f"{name} holds no text.")
    titles = "+".join(text.title for text, _ in found)
    _log.info("%s: %s, under %r.", name, counted(len(kept), "text"), titles)
    whole = source if isinstance(source, pd.DataFrame) else _as_frame(records, table.names or [])
    columns = _columns(whole.iloc[:, :width], kept, joined, found[0][1], bool(id_name))
    return TextList.of(columns, whole)


def _as_frame(records: list[RawRecord], names: list[str]) -> pd.DataFrame:
    """Keep every field of every record, with those beyond the last name."""
    width = max([len(names), *(len(r.fields) for r in records if any(r.fields[len(names) :]))])
    rows = [[*record.fields, *[None] * width][:width] for record in records]
    titles = [name or f"column {n}" for n, name in enumerate([*names, *[""] * width][:width], 1)]
    return pd.DataFrame(rows, columns=titles, dtype=object)


def _columns(
    own: pd.DataFrame, texts: dict[int, str], joined: list[int], told: Column | None, is_asked: bool
) -> pd.DataFrame:
    """Return `row`, any `id`, `text` and the other columns. A frame's own index may be the id."""
    names = made_distinct(map(str, own), "input_", ["row", "id", "text"])
    others, filled = [n for n in range(len(names)) if n not in joined], own.iloc[[*texts]]
    named = (n for n in others if ends_like_an_id(str(own.columns[n])))
    distinct = (n for n in named if filled.iloc[:, n].is_unique)
    # A column such as `row` is the id only if none is named like one.
    is_sure = told and (is_asked or told.is_named("id"))
    identity = told.index if told and is_sure else next(distinct, told.index if told else None)
    index = pd.Series(own.index.to_flat_index())
    ids = {} if own.index.equals(pd.RangeIndex(len(own))) else {"id": index}
    own, rows = own.set_axis(names, axis=1).reset_index(drop=True), range(len(own))
    ids = {"id": own.iloc[:, identity]} if identity in others else ids
    first = pd.DataFrame({"row": rows, **ids, "text": [texts.get(row, "") for row in rows]})
    return first.join(own.iloc[:, [n for n in others if n != identity]])
