"""What reading a file gives: its pairs, the records left out, and how it was understood."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, NamedTuple, Self

from lnrc.reading.layouts.detection import MATCHES_ALONE, PLAIN
from lnrc.utils.arrays import Indices, Labels
from lnrc.utils.errors import InputError, option

NEEDS_NON_MATCHES = (
    "holds matches alone, and a classifier learns from non-matches too. Add some, with a label "
    "column or as a column `negative`."
)
BY_PAIR = "first", "second", "positions", "records", "lines", "faults"
"""The fields of `TextPairs` that are a list with an entry for each pair."""


@dataclass(frozen=True, order=True)
class Rejection:
    """A record that is not a pair. `line` counts rows or records in a file without lines."""

    line: int
    reason: str


@dataclass(frozen=True)
class Layout:
    """How a file was understood."""

    format: str
    unit: str = "line"
    header: int | None = None
    title_rows: int = 0
    columns: dict[str, str | None] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)
    """What each value of the label column was taken to mean, the commonest first."""
    damaged_bytes: int = 0
    name: str = PLAIN
    """Which of the `LAYOUTS` made pairs of the records."""
    class_names: list[str] = field(default_factory=list)
    """What the labels 0, 1, … stand for, if the file says so."""
    no_verdict: list[str] = field(default_factory=list)
    """The values of the label column that were taken to give no verdict."""
    by_query: bool = False
    """Whether a record gives several pairs of one first text, which belong in one split."""

    def describe_labels(self) -> str:
        """Say how each value of the label column was read. Of graded scores, a few are shown."""
        meanings = {
            "a match": [value for value, label in self.labels.items() if label],
            "no match": [value for value, label in self.labels.items() if not label],
            "no verdict": self.no_verdict,
        }
        return "; ".join(
            f"{meaning}: {', '.join(map(repr, values[:8]))}{', …' if len(values) > 8 else ''}"
            for meaning, values in meanings.items()
            if values
        )


class RowVotes(NamedTuple):
    """For each vote in a file: the index of its pair, its label, and who gave it, if known."""

    rows: Indices
    labels: Labels
    annotators: list[str]
    unread: int = 0
    """The votes that are left out because their value is not understood."""


@dataclass(frozen=True)
class TextPairs:
    """Pairs in the order of their file, with their labels and ids if it has them."""

    name: str
    layout: Layout
    first: Sequence[str] = ()
    second: Sequence[str] = ()
    positions: Sequence[int] = ()
    """Each pair's place among the file's records, rejected ones included, from 0."""
    records: Sequence[int] = ()
    """Each pair's place among the records that the file's layout gives."""
    lines: Sequence[int] = ()
    faults: Sequence[str] = ()
    """Why each record is not a pair, or an empty text. Only `stream_pairs` keeps those with one."""
    cells: dict[str, list[str]] = field(default_factory=dict)
    """The columns `label`, `id`, `annotator` and `group`, where the file has them."""
    others: dict[str, list[str]] = field(default_factory=dict)
    """The columns besides the texts and the id, by their names, if they were asked for."""
    labels: Labels | None = None
    votes: RowVotes | None = None
    """The votes behind the labels, if a record can hold several or says who labelled it."""
    rejected: list[Rejection] = field(default_factory=list)
    no_verdict: int = 0
    """The records that are left out because they were skipped, are pending or have tied votes."""

    def __len__(self) -> int:
        return len(self.first)

    @property
    def rows(self) -> int:
        """The pairs, and the records that are left out."""
        return len(self) + len(self.rejected) + self.no_verdict

    def take(self, kept: list[bool]) -> Self:
        """Copy the pairs that are marked, before they have labels."""

        def some_of(columns: dict[str, Any]) -> dict[str, Any]:
            return {name: [*compress(values, kept)] for name, values in columns.items()}

        own = {name: getattr(self, name) for name in BY_PAIR}
        return replace(self, **some_of(own), cells=some_of(self.cells), others=some_of(self.others))

    def columns(self) -> dict[str, Any]:
        """Return the first columns of any output about these pairs."""
        ids = {"id": self.cells["id"]} if "id" in self.cells else {}
        return {"row": self.positions, **ids, "text_a": self.first, "text_b": self.second}

    def excess_rejections(self, max_rejected: float, records: int | None = None) -> str | None:
        """Return an error message if more than the share `max_rejected` were rejected."""
        count, total = len(self.rejected), records or self.rows
        if count <= max_rejected * total:
            return None
        ragged = f" If rows may differ in length, set {option('ragged')}."
        return (
            f"{self.name}: {count:,} of {total:,} rows are rejected, which is more than "
            f"{max_rejected * 100:g}% ({self.first_rejections()}). "
            f"Mend them, or allow a larger share with {option('max_rejected')}."
            + (ragged if "fields where" in self.rejected[0].reason else "")
        )

    def first_rejections(self) -> str:
        """Name the first few rejected records."""
        shown = [f"{self.layout.unit} {each.line}: {each.reason}" for each in self.rejected[:3]]
        return "; ".join(shown + ["`lnrc check` lists all"] * (len(self.rejected) > 3))

    def required_labels(self) -> Labels:
        """Return the labels, or raise `InputError` if the file has none."""
        if self.labels is not None:
            return self.labels
        if self.layout.name == MATCHES_ALONE:
            raise InputError(f"{self.name} {NEEDS_NON_MATCHES}")
        raise InputError(
            f"{self.name} has no labels: they are absent, empty or all -1. If a column holds them, "
            f"name it with {option('label_column')}. If this is a test file whose labels are "
            "withheld, leave `test` out: scores then come from pairs held out of `train`. "
            "If it holds matches alone, add non-matches and a label."
        )
