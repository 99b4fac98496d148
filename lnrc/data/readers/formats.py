"""Choosing the reader for a file, from its first bytes. A new format is listed here."""

import json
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
from lnrc.data.readers.parts import find_parts, joined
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
    if (paths := find_parts(source)) == [source]:
        with unpacked(source, limits.PAIR_BYTES) as content:
            table, damaged = _table_of(content, options, source)
            described = ", in ".join([table.format, *reversed(content.layers)])
            yield str(source), replace(table, format=described), damaged
        return
    try:
        yield str(source), *_table_in_parts(source, paths, options)
    except InputError as error:
        raise InputError(f"{source}: {str(error).removeprefix(f'{source}/')}") from None


def _table_in_parts(source: Path, paths: list[Path], options: ReadOptions) -> tuple[Table, int]:
    sizes = {path: path.stat().st_size for path in paths}
    limits.check_size(sum(sizes.values()), sum(sizes.values()), limits.PAIR_BYTES)
    parts, damaged, size = {}, 0, 0
    for path in filter(sizes.get, paths):
        with unpacked(path, limits.PAIR_BYTES) as content:
            parts[str(path)], count = _table_of(content, options, path)
            damaged, size = damaged + count, size + content.stream.tell()
        limits.check_size(size, size, limits.PAIR_BYTES)
    if not parts:
        raise InputError("It is empty.")
    table = joined(parts, options)
    if (info := source / "dataset_info.json").is_file() and not table.class_names:
        from lnrc.data.readers.arrow import class_names

        try:
            table = replace(table, class_names=class_names(json.loads(info.read_bytes())))
        except ValueError:
            raise InputError(f"{info} is damaged. Save the data set again.") from None
    return table, damaged


def _table_of(content: Unpacked, options: ReadOptions, path: Path) -> tuple[Table, int]:
    data = b"".join(iter(lambda: content.stream.read(2**20), b""))
    if data.startswith(b"PAR1\x15"):
        from lnrc.data.readers.arrow import parquet_table

        return parquet_table(data), 0
    if data.startswith(b"\xff\xff\xff\xff"):
        from lnrc.data.readers.arrow import arrow_table

        return arrow_table(data), 0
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
