"""What a layout is given, and what it returns."""

import ast
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from lnrc.config.dataset import ReadOptions
from lnrc.reading.columns import find_column
from lnrc.reading.formats.nested import as_text, column_names
from lnrc.reading.formats.table import HEAD
from lnrc.reading.values import are_categories, is_coded, mostly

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

    def without(self, dropped: Callable[[str], object]) -> "NamedRecord":
        """Copy the record without some of its columns."""
        return self._replace(values={k: v for k, v in self.values.items() if not dropped(k)})

    def updated(self, values: Cells) -> "NamedRecord":
        """Copy the record with some more or other values."""
        return self._replace(values=self.values | values)


class Records:
    """A file's sound records. A layout is judged by the `head`, and the rest are read on demand."""

    def __init__(self, read: Callable[[], Iterable[NamedRecord]], options: ReadOptions) -> None:
        self._read, self.options = read, options
        self.head = [record.values for record in islice(read(), HEAD)]
        self.names = column_names(self.head)

    @cached_property
    def all(self) -> list[NamedRecord]:
        """Every record."""
        return [*self._read()]

    @property
    def rows(self) -> list[Cells]:
        """Every record's values."""
        return [record.values for record in self.all]


class Answer(NamedTuple):
    """One person's answer to a question. `annotator` is empty if the file does not say who."""

    value: str
    annotator: str
    turn: tuple[str, int] = "", 0
    """Orders a person's answers: by their time if it is known, and else by their place."""


@dataclass(frozen=True)
class ExtractedPairs:
    """A record for each pair, and the columns of its label and its texts where those are known."""

    records: list[NamedRecord]
    label: str | None = None
    texts: tuple[str, str] | None = None
    by_query: bool = False
    """Whether the pairs of one first text belong together, and so in one split."""
    keeps_records: bool = False
    """Whether the records are the file's own, with nothing but any `texts` added."""
    answers: dict[int, list[Answer]] | None = None
    """The votes behind each record's label, by the record's position."""


def free_texts(rows: list[Cells]) -> dict[str, list[str]]:
    """Return the columns whose cells are neither codes nor categories, as texts."""
    columns = {name: [as_text(row.get(name)) for row in rows] for name in column_names(rows)}
    return {
        n: own for n, own in columns.items() if not (mostly(own, is_coded) or are_categories(own))
    }


def noisy_columns(rows: Iterable[Cells], options: ReadOptions) -> list[str]:
    """List every name but that of a data set's gold labels."""
    every = column_names(rows)
    gold = find_column(every, options.gold_column or "")
    return [name for index, name in enumerate(every) if index != gold]


def objects(value: object) -> list[Cells]:
    """Return the objects of a list, and none for anything else."""
    return [each for each in listed(value) if isinstance(each, dict)]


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
