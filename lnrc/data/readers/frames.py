"""pandas DataFrames."""

from collections.abc import Iterator
from typing import Any

from lnrc.data.readers.nested import as_text
from lnrc.data.readers.table import RawRecord, Table
from lnrc.utils.errors import InputError


def frame_table(frame: Any) -> Table:
    """Read a frame as a file with the same cells would be read. A missing cell is empty."""
    if not hasattr(frame, "itertuples"):
        raise InputError(
            f"Give the path of a file or a pandas DataFrame, not {type(frame).__name__}."
        )
    filled = frame.astype(object).where(frame.notna(), None)

    def records(_: object) -> Iterator[RawRecord]:
        for place, row in enumerate(filled.itertuples(index=False, name=None), 1):
            yield RawRecord(place, [as_text(cell) for cell in row])

    names = [name if isinstance(name, str) else "" for name in frame.columns]
    return Table("DataFrame", records, names, "row")
