"""Telling a file's format from its first bytes."""

from lnrc.data.reading.containers import Unpacked
from lnrc.data.reading.encoding import decode
from lnrc.data.reading.json_files import json_table
from lnrc.data.reading.separated import separated_table
from lnrc.data.reading.table import Table
from lnrc.errors import InputError
from lnrc.spec import Reading


def open_table(content: Unpacked, options: Reading) -> tuple[Table, int]:
    """Read a file's content. Returns its table and the number of damaged bytes."""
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
