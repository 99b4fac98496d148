"""What every format is reduced to: records of strings, each with its place in the file."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from lnrc.utils.formatting import counted

HEAD = 1000
"""The number of records from which a layout is judged."""


class _Absent(str):
    """The type of `ABSENT`: a missing field, as opposed to an empty one."""


ABSENT = _Absent()


class RawRecord(NamedTuple):
    """Stripped fields, or the reason why a record has none."""

    line: int
    fields: list[str]
    fault: str = ""
    position: int | None = None
    """Its place among the file's records, if a layout has split or merged those."""


Plausible = Callable[[list[str]], bool]
Items = Callable[[], Iterator[tuple[int, object]]]
"""Gives each record with its line. An exception stands for a record that cannot be read."""


@dataclass(frozen=True)
class Table:
    """A file's records, which can be gone through more than once. Empty rows are left out."""

    format: str
    records: Callable[[Plausible], Iterator[RawRecord]]
    """Iterates over the records. Its argument tells whether some fields look like a pair."""
    names: list[str] | None = None
    """The names of the columns. A format that holds them among the records leaves this out."""
    unit: str = "line"
    items: Items | None = None
    """The records as objects, with their types and nesting, if the format has those."""
    class_names: dict[str, list[str]] = field(default_factory=dict)
    """What 0, 1, … stand for in a column, by Hugging Face's metadata."""
    locate: Callable[[int], str] | None = None
    """For a table in parts, whose lines are counted through: the part and the line within it."""
    header: RawRecord | None = None
    """The record that `names` come from, if they come from one."""
    name: str = "The DataFrame"
    damaged_bytes: int = 0

    def part_of(self, line: int) -> str:
        """Return the name of the file that a line is in, or nothing if there is only one."""
        return PurePath(self.locate(line).partition(" of ")[2]).stem if self.locate else ""

    def body(self, plausible: Plausible = lambda fields: True) -> Iterator[RawRecord]:
        """Iterate over the records below the header."""
        below = self.header.line if self.header else 0
        return (record for record in self.records(plausible) if record.line > below)

    @cached_property
    def head(self) -> list[RawRecord]:
        """The first records of the body that could be read, from which the rest is judged."""
        return [each for each in islice(self.body(lambda fields: False), HEAD) if not each.fault]


def usual_width(records: Iterable[list[str]]) -> int:
    """Count the fields that most records have, leaving out columns at the end that none fills."""
    rows = [fields for fields in records if any(fields)]
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    while width and not any(fields[width - 1] for fields in rows if len(fields) >= width):
        width -= 1
    return width


def has_width(fields: list[str], width: int) -> bool:
    """Whether a record has all its fields, and no more that are filled."""
    return len(fields) == width or (len(fields) > width and not any(fields[width:]))


def width_fault(fields: list[str], width: int) -> str:
    """Say that a record has the wrong number of fields."""
    return f"{counted(len(fields), 'field')} where {width} are expected"
