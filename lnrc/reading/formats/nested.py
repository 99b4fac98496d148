"""Tables whose cells have types, as in JSON, Parquet and DataFrames, as columns of text."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from lnrc.reading.formats.limits import JSON_DEPTH
from lnrc.reading.formats.table import ABSENT, HEAD, Items, RawRecord, Table
from lnrc.reading.names import ANY_LABEL, columns_named
from lnrc.utils.errors import InputError

TOO_DEEP = f"It is nested deeper than the limit of {JSON_DEPTH} levels."
FRAME = "DataFrame"
"""The format whose cells are not flattened."""


def nested_table(format_name: str, items: Items, unit: str) -> Table:
    """Name columns by their paths, as in `pair.text.1`. Arrays of arrays have no names."""
    head = [item for _, item in islice(items(), HEAD)]
    columns = head[0] if len(head) == 1 and isinstance(head[0], dict) else {}
    if len(columns) > 1 and all(isinstance(values, list) for values in columns.values()):
        if len(set(map(len, columns.values()))) > 1:
            raise InputError("Its columns differ in length, so their rows cannot be matched.")
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return nested_table(format_name, lambda: enumerate(rows, 1), "record")
    named = sum(isinstance(item, dict) for item in head) >= len(head) / 2
    names = _names(head)
    if named and len(head) == HEAD and not columns_named(names, *ANY_LABEL):
        names = _names(item for _, item in items())
    return _table(format_name, items, unit, names if named else None)


def with_every_column(table: Table) -> Table:
    """Add the columns that only later records have, at the cost of one more pass."""
    if not table.items or table.format == FRAME:
        return table
    whole = _table(table.format, table.items, table.unit, _names(item for _, item in table.items()))
    return replace(table, names=whole.names, records=whole.records)


def _table(format_name: str, items: Items, unit: str, names: list[str] | None) -> Table:
    def records(_: object) -> Iterator[RawRecord]:
        for place, item in items():
            if isinstance(item, Exception):
                yield RawRecord(place, [], str(item))
            elif not isinstance(item, list if names is None else dict):
                yield RawRecord(place, [], "not an array" if names is None else "not an object")
            elif names is None:
                yield RawRecord(place, [*flatten(item).values()])
            else:
                row = flatten(item)
                yield RawRecord(place, [row.get(name, ABSENT) for name in names])

    return Table(format_name, records, names, unit, None if names is None else items)


def as_text(value: object) -> str:
    """Write a cell as a CSV file would hold it."""
    if isinstance(value, str):
        # JSON can spell half a surrogate pair, which no encoding can.
        return (value if value.isascii() else value.encode(errors="replace").decode()).strip()
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _names(items: Iterable[object]) -> list[str]:
    return column_names(flatten(item) for item in items if isinstance(item, dict))


def column_names(rows: Iterable[dict[str, Any]]) -> list[str]:
    """List every name that some record has, in the order in which they first occur."""
    return list(dict.fromkeys(name for row in rows for name in row))


def flatten(value: object, path: str = "", depth: int = 0) -> dict[str, str]:
    """Return each value within a record as text, under its path."""
    if not isinstance(value, dict | list):
        return {path: as_text(value)}
    if depth >= JSON_DEPTH:
        raise InputError(TOO_DEEP)
    flat = {}
    for key, part in value.items() if isinstance(value, dict) else enumerate(value, 1):
        flat.update(flatten(part, f"{path}.{key}" if path else str(key), depth + 1))
    return flat


def frame_table(frame: Any) -> Table:
    """Read a frame as a file with the same cells would be read. A missing cell is empty."""
    if not hasattr(frame, "itertuples"):
        raise InputError(
            f"Give the path of a file or a pandas DataFrame, not {type(frame).__name__}."
        )
    filled = frame.astype(object).where(frame.notna(), None)
    names = [name if isinstance(name, str) else "" for name in frame.columns]

    def rows() -> Iterator[tuple[int, list[object]]]:
        for place, row in enumerate(filled.itertuples(index=False, name=None), 1):
            yield place, [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in row]

    def records(_: object) -> Iterator[RawRecord]:
        return (RawRecord(place, [*map(as_text, row)]) for place, row in rows())

    def items() -> Iterator[tuple[int, object]]:
        return ((place, dict(zip(names, row, strict=True))) for place, row in rows())

    return Table(FRAME, records, names, "row", items if len({*names}) == len(names) else None)
