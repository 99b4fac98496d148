"""Tables in which a user's text stays text when a spreadsheet opens them."""

import io
import re

import pandas as pd

_FORMULA = re.compile(r"[=@\t\r]|[+-](?!\d+(\.\d+)?\Z)")


def as_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """Return a frame as CSV, with an apostrophe before any text that would run as a formula."""
    texts = frame.select_dtypes(exclude=["number", "bool"])
    safe = frame.copy()
    for name, column in texts.items():
        safe[name] = column.astype(object).map(_escape_formula)
    # Only with this line ending is a field with a lone carriage return quoted.
    names = [str(_escape_formula(name)) for name in frame.columns] if header else False
    return safe.to_csv(index=False, header=names, lineterminator="\r\n")


def as_workbook(frame: pd.DataFrame) -> bytes:
    """Return a frame as xlsx, which has no encoding for a spreadsheet to guess."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
        text.data_type = "s"
        return text

    filled = frame.astype(object).where(frame.notna(), None)
    sheet.append([cell(name) for name in frame.columns])
    for row in filled.itertuples(index=False):
        sheet.append([cell(value) for value in row])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _escape_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
