"""Excel's xlsx files."""

import warnings
import zipfile
from io import BytesIO
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from lnrc.reading.formats import limits
from lnrc.reading.formats.nested import as_text
from lnrc.reading.formats.table import RawRecord, Table
from lnrc.utils.errors import InputError, unknown


def workbook_table(data: bytes, wanted: str, holds_pairs: bool) -> Table:
    """Read the wanted sheet, or else the only one that holds a table. A list's has any width."""
    with zipfile.ZipFile(BytesIO(data)) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
    limits.check_size(size, len(data), limits.PAIR_BYTES)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = load_workbook(BytesIO(data), read_only=True, data_only=True)
            if wanted and wanted not in book.sheetnames:
                raise InputError(unknown("sheet", wanted, book.sheetnames))
            sheets = {s.title: _records(s) for s in book.worksheets if wanted in ("", s.title)}
    except (KeyError, ValueError, TypeError, SyntaxError) as error:
        raise InputError(f"It is a damaged workbook ({error}). Save it again.") from None
    fewest = 2 if holds_pairs else 1
    filled = {name: (sum(map(bool, row.fields)) for row in rows) for name, rows in sheets.items()}
    tables = [name for name, counts in filled.items() if any(n >= fewest for n in counts)]
    if not tables:
        raise InputError("No sheet of it has two columns." if holds_pairs else "It is empty.")
    if len(tables) > 1:
        raise InputError(
            f"It has the sheets {', '.join(tables)}. Name one in the path, as in FILE/{tables[0]}."
        )
    records = sheets[tables[0]]
    return Table(f"xlsx sheet {tables[0]}", lambda _: iter(records), unit="row")


def _records(sheet: Any) -> list[RawRecord]:
    # Some programs declare too small a size for a sheet, and the rest would be left unread.
    sheet.reset_dimensions()
    records = []
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        fields = [as_text(unescape(cell) if isinstance(cell, str) else cell) for cell in cells]
        while fields and not fields[-1]:
            fields.pop()
        if fields:
            records.append(RawRecord(number, fields))
    width = max((len(record.fields) for record in records), default=0)
    limits.check_size(8 * width * len(records), limits.PAIR_BYTES, limits.PAIR_BYTES)
    return [RawRecord(r.line, r.fields + [""] * (width - len(r.fields))) for r in records]
