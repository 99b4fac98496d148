"""Choosing the reader for a file, from its first bytes. A new format is listed here."""

import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from lnrc.config.dataset import ListOptions, ReadOptions
from lnrc.reading.formats import limits
from lnrc.reading.formats.containers import SeveralMembersError, Unpacked, unpacked
from lnrc.reading.formats.encoding import decode
from lnrc.reading.formats.json_files import json_table
from lnrc.reading.formats.nested import frame_table
from lnrc.reading.formats.parts import find_parts, joined
from lnrc.reading.formats.plain_lines import plain_table
from lnrc.reading.formats.separated import separated_table
from lnrc.reading.formats.table import Table
from lnrc.reading.header import with_header
from lnrc.reading.names import DOCCANO_COLUMNS
from lnrc.utils.errors import InputError, about

Readable = Path | pd.DataFrame
Source = str | Readable

_log = logging.getLogger(__name__)


def as_source(source: Source) -> Readable:
    """Return a DataFrame as it is, and a file's name as a path."""
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else source


@contextmanager
def opened_table(source: Source, options: ReadOptions) -> Iterator[Table]:
    """Yield a source's table, with its header found. Errors of the block name the file."""
    if not isinstance(source := as_source(source), Path):
        yield frame_table(source)
        return
    if (paths := find_parts(source)) == [source]:
        paths = _doccano_members(source) or paths
    if paths == [source]:
        with unpacked(source, limits.PAIR_BYTES) as content:
            table = with_header(_table_of(content, options, source), options)
            described = ", in ".join([table.format, *reversed(content.layers)])
            yield replace(table, name=str(source), format=described)
    else:
        with about(source):
            yield replace(_table_in_parts(source, paths, options), name=str(source))


def _doccano_members(source: Path) -> list[Path]:
    """List the files of a doccano archive that has one for each member, or none for any other."""
    try:
        with unpacked(source, limits.PAIR_BYTES):
            return []
    except SeveralMembersError as error:
        if any(re.search(r"(?i)\b(train|dev|val|valid|test)\b", name) for name in error.names):
            raise
        for name in error.names:
            with unpacked(source / name, limits.PAIR_BYTES) as content:
                start = content.stream.read(2**16)
            if not all(column.encode() in start for column in DOCCANO_COLUMNS):
                raise
        return [source / name for name in error.names]


def _table_in_parts(source: Path, paths: list[Path], options: ReadOptions) -> Table:
    sizes = {path: path.stat().st_size if path.is_file() else 1 for path in paths}
    limits.check_size(sum(sizes.values()), sum(sizes.values()), limits.PAIR_BYTES)
    parts, size = {}, 0
    for path in filter(sizes.get, paths):
        with unpacked(path, limits.PAIR_BYTES) as content:
            parts[str(path)] = _table_of(content, options, path)
            size += content.stream.tell()
        limits.check_size(size, size, limits.PAIR_BYTES)
    if not parts:
        raise InputError("It is empty.")
    table = joined(parts, options)
    if (info := source / "dataset_info.json").is_file() and not table.class_names:
        from lnrc.reading.formats.arrow import class_names

        try:
            table = replace(table, class_names=class_names(json.loads(info.read_bytes())))
        except ValueError:
            raise InputError(f"{info} is damaged. Save the data set again.") from None
    return table


def _read_whole(content: Unpacked) -> bytes:
    """Read a file, and refuse it as soon as a line, or a text within JSON, is past the limit."""
    chunks, unbroken = [content.stream.read(2**20)], 0
    is_json = re.match(rb"[\s\0\xef\xbb\xbf\xfe\xff]*[\[{]", chunks[0])
    breaks = [b"\n", b"\r", *([b'"'] if is_json else [])]
    while chunk := content.stream.read(2**20):
        chunks.append(chunk)
        unbroken = 0 if any(each in chunk for each in breaks) else unbroken + len(chunk)
        if unbroken > limits.UNBROKEN_BYTES and not chunks[0].startswith((b"PAR1", b"\xff" * 4)):
            limits.check_length(unbroken, "A line")
    return b"".join(chunks)


def _table_of(content: Unpacked, options: ReadOptions, path: Path) -> Table:
    data, holds_pairs = _read_whole(content), not isinstance(options, ListOptions)
    if data.startswith((b"PAR1\x15", b"\xff\xff\xff\xff")):
        from lnrc.reading.formats.arrow import arrow_table

        return arrow_table(data)
    if data.startswith(b"PK\x03\x04"):
        from lnrc.reading.formats.workbook import workbook_table

        return workbook_table(data, content.part, holds_pairs)
    text = decode(data, options.encoding)
    if text.doubt:
        _log.warning("%s: %s", path, text.doubt)
    may_be_lines = not (holds_pairs or options.separator or content.part)
    table = plain_table(text, [each.lower() for each in path.suffixes]) if may_be_lines else None
    table = table or (None if options.separator else json_table(text, content.part))
    if content.part and table is None:
        raise InputError(f"It is not JSON, so it holds no {content.part}.")
    return replace(table or separated_table(text, options.separator), damaged_bytes=text.damaged)
