"""CSV files that are safe to open in a spreadsheet."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"[=@\t\r]|[+-](?!\d+(\.\d+)?\Z)")


def as_csv(frame: "pd.DataFrame", header: bool = True) -> str:
    """Write a frame, with an apostrophe before any text that would be run as a formula."""
    texts = frame.select_dtypes(exclude=["number", "bool"])
    safe = frame.assign(**{str(name): column.map(_defused) for name, column in texts.items()})
    # Only with this line ending is a field with a lone carriage return quoted.
    return safe.to_csv(index=False, header=header, lineterminator="\r\n")


def _defused(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
