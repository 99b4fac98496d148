"""Records that are objects or arrays, as in JSON and Parquet, flattened into columns."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeGuard

from lnrc.data.readers.limits import JSON_DEPTH
from lnrc.data.readers.names import label_columns
from lnrc.data.readers.table import ABSENT, HEAD, RawRecord, Table
from lnrc.utils.errors import InputError

TOO_DEEP = f"It is nested deeper than the limit of {JSON_DEPTH} levels."

Items = Callable[[], Iterator[tuple[int, object]]]
"""Gives each record with its place. An exception stands for a record that cannot be read."""


def nested_table(format_name: str, items: Items, unit: str) -> Table:
    """Name columns by their paths, as in `pair.text.1`. Arrays of arrays have no names."""
    head = [item for _, item in islice(items(), HEAD)]
    if len(head) == 1 and _holds_columns(head[0]):
        return nested_table(format_name, _transposed(head[0]), "record")
    named = sum(isinstance(item, dict) for item in head) >= len(head) / 2
    kind = dict if named else list
    names = _names(head)
    if named and len(head) == HEAD and not any(label_columns(names)):
        names = _names(item for _, item in items())

    def records(_: object) -> Iterator[RawRecord]:
        for place, item in items():
            if not isinstance(item, kind):
                expected = "an object" if named else "an array"
                yield RawRecord(
                    place, [], str(item) if isinstance(item, Exception) else f"not {expected}"
                )
            else:
                row = _flatten(item)
                yield RawRecord(
                    place, [row.get(n, ABSENT) for n in names] if named else [*row.values()]
                )

    return Table(format_name, records, names if named else None, unit)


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
    flat = (_flatten(item) for item in items if isinstance(item, dict))
    return list(dict.fromkeys(name for row in flat for name in row))


def _holds_columns(item: object) -> TypeGuard[dict[str, list[object]]]:
    values = list(item.values()) if isinstance(item, dict) else []
    return len(values) > 1 and all(isinstance(value, list) for value in values)


def _transposed(columns: dict[str, list[object]]) -> Items:
    if len(set(map(len, columns.values()))) > 1:
        raise InputError("Its columns differ in length, so their rows cannot be matched.")
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return lambda: enumerate(rows, 1)


def _flatten(value: object, path: str = "", depth: int = 0) -> dict[str, str]:
    if not isinstance(value, dict | list):
        return {path: as_text(value)}
    if depth >= JSON_DEPTH:
        raise InputError(TOO_DEEP)
    flat = {}
    for key, part in value.items() if isinstance(value, dict) else enumerate(value, 1):
        flat.update(_flatten(part, f"{path}.{key}" if path else str(key), depth + 1))
    return flat
