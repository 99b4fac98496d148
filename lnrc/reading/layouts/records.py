"""What a layout is given, and what it returns."""

import ast
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from lnrc.config.dataset import ReadOptions
from lnrc.reading.columns import find_column

Cells = dict[str, Any]

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_PRINTED_LIST = re.compile(rf"(?s)\[(?:\s*+(?:{_QUOTED}),?)*+\s*\]")


class NamedRecord(NamedTuple):
    """A record by its columns' names. `position` is its place among the file's records, from 0."""

    line: int
    position: int
    values: Cells
    part: str = ""
    """The name of its file, in a table of several."""


class Answer(NamedTuple):
    """One person's answer to a question. `annotator` is empty if the file does not say who."""

    value: str
    annotator: str


@dataclass(frozen=True)
class ExtractedPairs:
    """A record for each pair, and the columns of its label and its texts where those are known."""

    records: list[NamedRecord]
    label: str | None = None
    texts: tuple[str, str] | None = None
    by_query: bool = False
    """Whether the pairs of one first text belong together, and so in one split."""
    only_joins: bool = False
    """Whether the records are the file's own, with nothing but the two texts added."""
    answers: dict[int, list[Answer]] | None = None
    """The votes behind each record's label, by the record's position."""


class FileLayout(Protocol):
    """The names that a layout's module has."""

    NAME: str

    def fits(self, head: list[Cells], options: ReadOptions) -> bool:
        """Judge by the first records whether a file has this layout."""

    def extract_pairs(
        self, records: list[NamedRecord], options: ReadOptions
    ) -> ExtractedPairs | None:
        """Make the pairs. Returns None if the options ask for the file as it stands."""


def column_names(rows: Iterable[Cells]) -> list[str]:
    """List every name that some record has, in the order in which they first occur."""
    return list(dict.fromkeys(name for row in rows for name in row))


def noisy_columns(rows: Iterable[Cells], options: ReadOptions) -> list[str]:
    """List every name but that of a data set's gold labels."""
    every = column_names(rows)
    gold = find_column(every, options.trusted_column or "")
    return [name for index, name in enumerate(every) if index != gold]


def objects(value: object) -> list[Cells]:
    """Return the objects of a list, and none for anything else."""
    return [each for each in listed(value) if isinstance(each, dict)]


def without(record: NamedRecord, dropped: Callable[[str], object]) -> NamedRecord:
    """Copy a record without some of its columns."""
    return record._replace(values={k: v for k, v in record.values.items() if not dropped(k)})


def listed(value: object) -> list[Any]:
    """Return a cell's values: those of a list, which a CSV file holds as text, or the one."""
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, str) and value.startswith("["):
        with suppress(ValueError, RecursionError):
            return list(json.loads(value))
        with suppress(ValueError, SyntaxError):
            # NumPy prints no commas, so Python would join its strings into one.
            if _PRINTED_LIST.fullmatch(value):
                return [ast.literal_eval(each) for each in re.findall(_QUOTED, value, re.DOTALL)]
    return [] if value is None or value == "" else [value]
