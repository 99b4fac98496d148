"""Choosing the reader for a file, from its first bytes. A new file layout is listed here."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from lnrc.config.dataset import ReadOptions
from lnrc.data.readers import limits
from lnrc.data.readers.containers import Unpacked, unpacked
from lnrc.data.readers.encoding import decode
from lnrc.data.readers.frames import frame_table
from lnrc.data.readers.json_files import json_table
from lnrc.data.readers.separated import separated_table
from lnrc.data.readers.table import Table
from lnrc.utils.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Readable: TypeAlias = "Path | pd.DataFrame"

_log = logging.getLogger(__name__)


@contextmanager
def opened_table(source: Readable, options: ReadOptions) -> Iterator[tuple[str, Table, int]]:
    """Yield a source's name, its table and its number of damaged bytes. Errors name the file."""
    if not isinstance(source, Path):
        yield "The DataFrame", frame_table(source), 0
        return
    with unpacked(source, limits.PAIR_BYTES) as content:
        table, damaged = _table_of(content, options, source)
        described = ", in ".join([table.format, *reversed(content.layers)])
        yield str(source), replace(table, format=described), damaged


def _table_of(content: Unpacked, options: ReadOptions, path: Path) -> tuple[Table, int]:
    data = b"".join(iter(lambda: content.stream.read(2**24), b""))
    if data.startswith(b"PAR1\x15"):
        from lnrc.data.readers.parquet import parquet_table

        return parquet_table(data), 0
    if data.startswith(b"PK\x03\x04"):
        from lnrc.data.readers.workbook import workbook_table

        return workbook_table(data, content.part), 0
    text = decode(data, options.encoding)
    if text.doubt:
        _log.warning("%s: %s", path, text.doubt)
    table = None if options.separator else json_table(text, content.part)
    if content.part and table is None:
        raise InputError(f"It is not JSON, so it holds no {content.part}.")
    return table or separated_table(text, options.separator), text.damaged
