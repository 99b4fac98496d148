"""Reading an audit back, once a reviewer has filled in some of `corrected_label`."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lnrc.auditing.pair_keys import KEY, PairFinder, bare, possible_keys
from lnrc.config.dataset import ReadOptions
from lnrc.reading.formats.opening import Source, opened_table
from lnrc.reading.formats.table import Table
from lnrc.reading.labels import meaning, number
from lnrc.reading.other_columns import output_names
from lnrc.reading.text_pairs import TextPairs
from lnrc.reading.values import is_coded
from lnrc.utils import atomic
from lnrc.utils.arrays import Labels
from lnrc.utils.errors import InputError

COLUMN = "corrected_label"
TAKEN_BACK = "withdrawn"
"""What the page's download has under `COLUMN` for a verdict that the reviewer has taken back."""
SETTLED = "reviewer's verdict"
"""The `reason` of a row whose quality comes from a verdict, and no longer from the audit."""
SOURCE = "corrected_in"
"""The column that names the file of corrections which each verdict came from."""
OF_VOTES = "consensus_label", "consensus_quality", "votes_for_match", "votes_against"
_LABELS, _DRAWN = (COLUMN, "given_label", "predicted_label"), ("review_order", "review_weight")
_OWN = {"", "row", "id", "text_a", "text_b", "label_quality", "is_label_issue", "reason"}
_OWN |= {*_LABELS, *_DRAWN, *OF_VOTES, SOURCE, KEY}


@dataclass(frozen=True)
class Review:
    """How many rows a reviewer has judged and changed, and how many of those the audit flagged."""

    reviewed: int
    changed: int
    flagged: int
    precision: float | None
    """The share of the reviewed and flagged rows whose label was indeed wrong."""


class Verdict(NamedTuple):
    """A reviewer's label for a pair, and what the reviewed audit said of it."""

    label: int
    given: int
    flagged: bool
    drawn: tuple[float, float] | None
    """Its rank in that audit's order of review, and its weight there."""
    rows: tuple[int, ...]
    """The indices, among the file's pairs, of the copies that it was written beside."""
    source: str = ""
    is_new: bool = False
    """Whether it was written into its table after the audit that made the table."""


@dataclass(frozen=True)
class Verdicts:
    """The reviewed pairs, by their `pair_key`. A verdict holds for every copy of its pair."""

    by_pair: dict[int, Verdict] = field(default_factory=dict)
    taken_back: set[int] = field(default_factory=set)
    notes: dict[str, dict[int, str]] = field(default_factory=dict)
    """What the reviewer has written in added columns, or over the input's other columns."""
    blank: set[int] = field(default_factory=set)
    """The pairs that have a row with no verdict."""

    def updated(self, later: "Verdicts", source: str) -> "Verdicts":
        """Return these verdicts with the later ones of the file `source`, which win.

        A blank takes back a verdict that came from that same file, and no other reviewer's.
        """
        cleared = {key for key, each in self.by_pair.items() if source and each.source == source}
        gone = later.taken_back | (cleared & later.blank)
        standing = {key: each for key, each in self.by_pair.items() if key not in gone}
        added = {key: each._replace(source=source) for key, each in later.by_pair.items()}
        return Verdicts(standing | added, notes=self.notes)

    def labels(self, first: Sequence[str], second: Sequence[str]) -> Labels:
        """Return the verdict on each of some pairs, or -1 where there is none."""
        if not self.by_pair:
            return np.full(len(first), -1, np.int8)
        keys = map(possible_keys, first, second)
        found = (next(filter(None, map(self.by_pair.get, own)), None) for own in keys)
        return np.array([each.label if each else -1 for each in found], np.int8)

    def summary(self) -> Review:
        """Count the verdicts."""
        counts = Counter((each.flagged, each.label != each.given) for each in self.by_pair.values())
        flagged = counts[True, True] + counts[True, False]
        changed = counts[True, True] + counts[False, True]
        return Review(
            counts.total(), changed, flagged, counts[True, True] / flagged if flagged else None
        )


def is_review(path: Path) -> bool:
    """Whether a file has the reviewer's column, in any encoding, or is a workbook that may."""
    return atomic.starts_with(path, rb"PK|.*" + COLUMN.encode())


def is_audit_of(path: Path, finder: PairFinder) -> bool:
    """Whether a file is an audit's table, most of whose rows are among some pairs."""
    with suppress(InputError), opened_table(path, ReadOptions()) as table:
        found = [bool(finder.find(row)) for _, row in _rows(table)]
        return 2 * sum(found) > len(found)
    return False


def read_review(source: Source, finder: PairFinder, with_notes: bool = False) -> Verdicts:
    """Match the filled-in rows of an audit's table to a file's pairs."""
    pairs, verdicts, unmatched, matched = finder.pairs, Verdicts(), [], 0
    inputs = {title: pairs.others[name] for name, title in output_names(pairs, _OWN).items()}
    with opened_table(source, ReadOptions()) as table:
        for where, row in _rows(table):
            notes = {name: text for name, text in row.items() if text and name not in _OWN}
            found, is_taken_back = finder.find(row), row[COLUMN].lower() == TAKEN_BACK
            if not row[COLUMN]:
                verdicts.blank.update(finder.keys[index] for index in found)
            if not (row[COLUMN] or (with_notes and notes)):
                continue
            matched += bool(found)
            # The page gives no row to a pair that has left the audit since it was judged.
            is_lost = row["row"] and (row[COLUMN] or notes.keys() - inputs.keys())
            if not found and is_lost and not is_taken_back:
                unmatched.append(where)
            for index in found:
                for name, text in notes.items():
                    given = inputs[name][index] if name in inputs else ""
                    # A spreadsheet rewrites numbers and dates unasked.
                    is_same = bare(text) == bare(given) or (is_coded(text) and is_coded(given))
                    if name not in inputs or not is_same:
                        verdicts.notes.setdefault(name, {})[index] = text
                if is_taken_back:
                    verdicts.taken_back.add(finder.keys[index])
                elif row[COLUMN]:
                    verdict = _verdict(row, index, pairs, where)
                    _add(verdicts, finder.keys[index], verdict, row["row"])
        if unmatched:
            fault = f"{unmatched[0]} the texts are not a pair of {pairs.name}."
            if len(unmatched) > matched:
                fault = f"It holds another file's review: its pairs are not in {pairs.name}."
            raise InputError(f"{fault} Give the file that was audited, with its texts unchanged.")
    return verdicts


def _verdict(row: dict[str, str], index: int, pairs: TextPairs, where: str) -> Verdict:
    label, given, predicted = (_label(row[name], pairs, where) for name in _LABELS)
    rank, weight = (number(row.get(name, "")) for name in _DRAWN)
    flagged = given != predicted and row.get("reason") != SETTLED
    drawn = (rank, weight) if rank and weight else None
    is_new = row.get("reason") != SETTLED or label != predicted
    source = "" if is_new else row.get(SOURCE, "")
    return Verdict(label, given, flagged, drawn, (index,), source, is_new)


def _add(verdicts: Verdicts, key: int, new: Verdict, row: str) -> None:
    """Note a verdict. Of those on copies of a pair, the first in the order of review stands."""
    both = sorted([verdicts.by_pair.get(key, new), new], key=lambda v: v.drawn or (math.inf, 0))
    if both[0].label != both[1].label:
        raise InputError(f"The pair of row {row} is given both labels. Keep one.")
    verdicts.by_pair[key] = both[0]._replace(rows=tuple({*both[0].rows, *both[1].rows}))


def _rows(table: Table) -> Iterator[tuple[str, dict[str, str]]]:
    # A reviewer's column that is still empty counts too.
    top = table.header.fields if table.header else table.names or []
    names = [name.lower() if name.lower() in _OWN else name for name in top]
    if missing := [name for name in ("row", "text_a", "text_b", *_LABELS) if name not in names]:
        raise InputError(f"It has no column {missing[0]}, so it is not an audit's file.")
    for line, fields, fault, _ in table.body():
        where = f"In {table.unit} {line}"
        if fault or any(fields[len(names) :]) or len(fields) <= names.index("predicted_label"):
            raise InputError(f"{where} the fields do not match the header. Mend it.")
        yield where, dict(zip_longest(names, fields[: len(names)], fillvalue=""))


def _label(text: str, pairs: TextPairs, where: str) -> int:
    """Read a usual word for yes or no, or one of the audited file's own labels."""
    for label in (meaning(text), pairs.layout.labels.get(text)):
        if label is not None:
            return label
    raise InputError(f"{where} {text!r} is not a label. Write 1, 0 or nothing.")
