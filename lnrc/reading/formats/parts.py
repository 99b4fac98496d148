"""A table in several files: a folder of shards, a pattern, or a folder from `save_to_disk`."""

import glob
import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from lnrc.config.dataset import ReadOptions
from lnrc.reading.formats.containers import split_path
from lnrc.reading.formats.nested import nested_table
from lnrc.reading.formats.table import Plausible, RawRecord, Table
from lnrc.reading.header import with_header
from lnrc.utils.errors import InputError

T = TypeVar("T")

_NOT_A_PART = re.compile(r"(?i)[._]|readme|licen[cs]e")
_SERIAL = re.compile(r"[0-9a-f-]{8,}|\d+")
_ONE_OF = re.compile(r"(.*?)\d+-of-(\d+)")


def find_parts(path: Path) -> list[Path]:
    """List the files that a path stands for, in order. Raises `InputError` if there is none."""
    if path.is_dir():
        parts = _saved_dataset(path) or _shards(path)
    elif re.search(r"[*?[]", str(path)) and not any(p.is_file() for p in (path, *path.parents)):
        parts = _data_files(map(Path, glob.glob(str(path))))  # noqa: PTH207
        if not parts:
            raise InputError(f"No file matches {path}. Check the path.")
    else:
        parts = [path]
    for part in parts:
        split_path(part)
    return parts


def joined(parts: dict[str, Table], options: ReadOptions) -> Table:
    """Put tables, given by their files' names, one below the other."""
    first, lines = next(iter(parts.values())), _Lines([*parts])
    if any(table.items for table in parts.values()):
        whole = _of_objects(parts, lines)
    else:
        whole = _of_rows(parts, lines, options)
    if any(table.class_names != first.class_names for table in parts.values()):
        raise InputError("Its parts give their classes different names or numbers.")
    return replace(
        whole,
        format=f"{first.format}, in {len(parts)} part{'s' * (len(parts) > 1)}",
        class_names=first.class_names,
        damaged_bytes=sum(table.damaged_bytes for table in parts.values()),
        locate=lambda line: lines.locate(line, first.unit),
    )


def _saved_dataset(folder: Path) -> list[Path]:
    try:
        if (folder / "dataset_dict.json").is_file():
            splits = json.loads((folder / "dataset_dict.json").read_bytes())["splits"]
            raise InputError(
                f"{folder} holds the splits {', '.join(splits)}. "
                f"Name one, as in {folder / splits[0]}."
            )
        if (folder / "state.json").is_file():
            files = json.loads((folder / "state.json").read_bytes())["_data_files"]
            return [folder / each["filename"] for each in files]
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{folder} is not as `save_to_disk` wrote it. Save it again.") from None
    return []


def _shards(folder: Path) -> list[Path]:
    """List a folder's files, if their names differ only by numbers."""
    parts = _data_files(folder.iterdir())
    if len({_SERIAL.sub("", part.name) for part in parts}) != 1 or any(map(Path.is_dir, parts)):
        names = ", ".join(part.name for part in parts[:8]) + (", …" if len(parts) > 8 else "")
        raise InputError(
            f"{folder} is a folder, and not one table in parts: it holds {names or 'no data'}. "
            f"Name a file in it, or a pattern such as '{folder / 'train-*'}'."
        )
    return parts


def _data_files(paths: Iterable[Path]) -> list[Path]:
    """Sort paths by their numbers, and check that none of a numbered series is missing."""
    files = [path for path in paths if not _NOT_A_PART.match(path.name)]
    series = Counter((p.parent, of[1], int(of[2])) for p in files if (of := _ONE_OF.match(p.name)))
    for (folder, stem, total), count in series.items():
        if count < total:
            raise InputError(
                f"{folder / stem}… has {count} of its {total} parts. Fetch the rest, or copy "
                "those that you want under other names."
            )
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


class _Lines:
    """Counts lines through all the parts, and finds a line's part again."""

    def __init__(self, names: list[str]) -> None:
        self._names, self._starts = names, dict[int, int]()

    def through(self, parts: Iterable[Iterable[tuple[int, T]]]) -> Iterator[tuple[int, T]]:
        last = 0
        for index, part in enumerate(parts):
            start = self._starts[index] = last
            for line, record in part:
                yield (last := start + line), record

    def locate(self, line: int, unit: str) -> str:
        index = bisect_left([*self._starts.values()], line) - 1
        return f"{unit} {line - self._starts[index]} of {self._names[index]}"


def _of_objects(parts: dict[str, Table], lines: _Lines) -> Table:
    keys = {name: {n.partition(".")[0] for n in t.names or ()} for name, t in parts.items()}
    first = next(name for name, table in parts.items() if table.items)
    for name, table in parts.items():
        if not table.items or (keys[name] and keys[first] and not keys[name] & keys[first]):
            raise _other_columns(name, first)
    sources = [table.items for table in parts.values() if table.items]
    return nested_table("", lambda: lines.through(each() for each in sources), parts[first].unit)


def _of_rows(parts: dict[str, Table], lines: _Lines, options: ReadOptions) -> Table:
    (first, top), *later = parts.items()
    top = with_header(top, options)
    titles, tables = top.header.fields if top.header else [], []
    # Tools write the header in every part, or in the first alone.
    options = options.model_copy(update={"header": options.header and None})
    for name, table in later:
        repeat = [each for each in table.head[:1] if each.fields == titles]
        own = repeat[0] if repeat else with_header(table, options).header
        if own and sorted(own.fields) != sorted(titles):
            raise _other_columns(name, first)
        tables.append(replace(table, header=own))

    def records(plausible: Plausible) -> Iterator[RawRecord]:
        each = top.records(plausible), *(_in_order(table, titles, plausible) for table in tables)
        numbered = (((record.line, record) for record in part) for part in each)
        return (record._replace(line=line) for line, record in lines.through(numbered))

    return replace(top, records=records)


def _in_order(part: Table, titles: list[str], plausible: Plausible) -> Iterator[RawRecord]:
    """Read a part without its header, and with its columns in the order of `titles`."""
    own = part.header.fields if part.header else titles

    def ordered(fields: list[str]) -> list[str]:
        is_moved = own != titles and len(fields) == len(titles)
        return [fields[own.index(name)] for name in titles] if is_moved else fields

    for record in part.records(lambda fields: plausible(ordered(fields))):
        if not part.header or record.line != part.header.line:
            yield record._replace(fields=ordered(record.fields))


def _other_columns(name: str, first: str) -> InputError:
    return InputError(f"{name} has other columns than {first}, so they are not parts of one table.")
