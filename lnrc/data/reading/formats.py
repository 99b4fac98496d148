"""Telling a file's format from its first bytes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from lnrc.data.reading import limits
from lnrc.data.reading.containers import Unpacked, unpacked
from lnrc.data.reading.encoding import decode
from lnrc.data.reading.frames import frame_table
from lnrc.data.reading.json_files import json_table
from lnrc.data.reading.separated import separated_table
from lnrc.data.reading.table import Table
from lnrc.errors import InputError
from lnrc.spec import Reading

if TYPE_CHECKING:
    import pandas as pd

Readable: TypeAlias = "Path | pd.DataFrame"


@contextmanager
def opened_table(source: Readable, options: Reading) -> Iterator[tuple[str, Table, int]]:
    """Give a source's name, its table and its number of damaged bytes. Errors name the file."""
    if not isinstance(source, Path):
        yield "The DataFrame", frame_table(source), 0
        return
    with unpacked(source, limits.PAIR_BYTES) as content:
        table, damaged = _table_of(content, options)
        described = ", in ".join([table.format, *reversed(content.layers)])
        yield str(source), replace(table, format=described), damaged


def _table_of(content: Unpacked, options: Reading) -> tuple[Table, int]:
    data = b"".join(iter(lambda: content.stream.read(2**24), b""))
    if data.startswith(b"PAR1\x15"):
        from lnrc.data.reading.parquet import parquet_table

        return parquet_table(data), 0
    if data.startswith(b"PK\x03\x04"):
        from lnrc.data.reading.workbook import workbook_table

        return workbook_table(data, content.part), 0
    text = decode(data, options.encoding)
    table = None if options.separator else json_table(text, content.part)
    if content.part and table is None:
        raise InputError(f"It is not JSON, so it holds no {content.part}.")
    return table or separated_table(text, options.separator), text.damaged
