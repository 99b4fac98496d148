"""pandas DataFrames."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lnrc.data.readers.nested import FRAME, as_text
from lnrc.data.readers.table import RawRecord, Table
from lnrc.utils.errors import InputError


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
