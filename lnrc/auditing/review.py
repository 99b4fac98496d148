"""Reading an audit back, once a reviewer has filled in some of `corrected_label`."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lnrc.config.dataset import ReadOptions
from lnrc.corpus.copies import pair_key
from lnrc.reading.formats.opening import Readable, opened_table
from lnrc.reading.formats.table import Table
from lnrc.reading.header import find_header
from lnrc.reading.labels import meaning, number
from lnrc.reading.other_columns import output_names
from lnrc.reading.pairs import TextPairs
from lnrc.reading.values import is_coded
from lnrc.utils import atomic
from lnrc.utils.arrays import Labels
from lnrc.utils.errors import InputError

COLUMN = "corrected_label"
_LABELS = COLUMN, "given_label", "predicted_label"
TAKEN_BACK = "withdrawn"
"""What the page's download has under `COLUMN` for a verdict that the reviewer has taken back."""
SETTLED = "reviewer's verdict"
"""The `reason` of a row whose quality comes from a verdict, and no longer from the audit."""
SOURCE = "corrected_in"
"""The column that names the file of corrections which each verdict came from."""
_DRAWN = "review_order", "review_weight"
_OWN = {"", "row", "id", "text_a", "text_b", "label_quality", "is_label_issue", "reason"}
_OWN |= {*_LABELS, *_DRAWN, SOURCE}
OF_VOTES = "consensus_label", "consensus_quality", "votes_for_match", "votes_against"
_OWN |= {*OF_VOTES}
# A workbook cuts very long texts.
_COMPARED = 10_000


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
    """Its place in that audit's order of review, and its weight there."""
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

    def labels(self, pairs: TextPairs) -> Labels:
        """Return the verdict on each of a file's pairs, or -1 where there is none."""
        if not self.by_pair:
            return np.full(len(pairs), -1, np.int8)
        found = map(self.by_pair.get, map(pair_key, pairs.first, pairs.second))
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


def is_audit_of(path: Path, pairs: TextPairs) -> bool:
    """Whether a file is an audit's table, most of whose rows are among some pairs."""
    known = {_bare(first + second) for first, second in zip(pairs.first, pairs.second, strict=True)}
    with suppress(InputError), opened_table(path, ReadOptions()) as (_, table, _):
        found = [_bare(row["text_a"] + row["text_b"]) in known for _, row in _rows(table)]
        return 2 * sum(found) > len(found)
    return False


def read_review(source: Readable, pairs: TextPairs, with_notes: bool = False) -> Verdicts:
    """Match the filled-in rows to a file's pairs by their texts. Either may have been sorted."""
    keys = [*map(pair_key, pairs.first, pairs.second)]
    of_row, of_key = defaultdict[float | None, list[int]](list), defaultdict[int, list[int]](list)
    for index, (position, key) in enumerate(zip(pairs.positions, keys, strict=True)):
        of_row[position].append(index)
        of_key[key].append(index)
    inputs = {title: pairs.others[name] for name, title in other_columns(pairs).items()}
    verdicts, unmatched, matched = Verdicts(), [], 0
    with opened_table(source, ReadOptions()) as (_, table, _):
        for where, row in _rows(table):
            notes = {name: text for name, text in row.items() if text and name not in _OWN}
            if not row[COLUMN]:
                verdicts.blank.add(pair_key(*(text.removeprefix("'") for text in _texts(row))))
            if not (row[COLUMN] or (with_notes and notes)):
                continue
            found = _find(row, of_row[number(row["row"])], of_key, pairs)
            matched += bool(found)
            # The page gives no row to a pair that has left the audit since it was judged.
            is_lost = row["row"] and (row[COLUMN] or notes.keys() - inputs.keys())
            if not found and is_lost and row[COLUMN].lower() != TAKEN_BACK:
                unmatched.append(where)
            for index in found:
                for name, text in notes.items():
                    if name not in inputs or _is_edited(text, inputs[name][index]):
                        verdicts.notes.setdefault(name, {})[index] = text
                if row[COLUMN].lower() == TAKEN_BACK:
                    verdicts.taken_back.add(keys[index])
                elif row[COLUMN]:
                    _add(verdicts, keys[index], _verdict(row, index, pairs, where), row["row"])
        if unmatched:
            fault = f"{unmatched[0]} the texts are not a pair of {pairs.name}."
            if len(unmatched) > matched:
                fault = f"It holds another file's review: its pairs are not in {pairs.name}."
            raise InputError(f"{fault} Give the file that was audited, with its texts unchanged.")
    return verdicts


def _verdict(row: dict[str, str], index: int, pairs: TextPairs, where: str) -> Verdict:
    label, given, predicted = (_label(row[name], pairs, where) for name in _LABELS)
    place, weight = (number(row.get(name, "")) for name in _DRAWN)
    flagged = given != predicted and row.get("reason") != SETTLED
    drawn = (place, weight) if place and weight else None
    is_new = row.get("reason") != SETTLED or label != predicted
    source = "" if is_new else row.get(SOURCE, "")
    return Verdict(label, given, flagged, drawn, (index,), source, is_new)


def _add(verdicts: Verdicts, key: int, new: Verdict, row: str) -> None:
    """Note a verdict. Of those on copies of a pair, the first in the order of review stands."""
    both = sorted([verdicts.by_pair.get(key, new), new], key=lambda v: v.drawn or (math.inf, 0))
    if both[0].label != both[1].label:
        raise InputError(f"The pair of row {row} is given both labels. Keep one.")
    verdicts.by_pair[key] = both[0]._replace(rows=tuple({*both[0].rows, *both[1].rows}))


def other_columns(pairs: TextPairs) -> dict[str, str]:
    """Map the input's other columns to their names in an audit."""
    return output_names(pairs, _OWN)


def _find(
    row: dict[str, str], indices: list[int], of_key: dict[int, list[int]], pairs: TextPairs
) -> list[int]:
    """Find a row's pair by its texts, or if a spreadsheet has changed those, by its number.

    `indices` are the pairs of the input row of that number, which are several for a query.
    """
    for first, second in product(*((text, text.removeprefix("'")) for text in _texts(row))):
        if copies := of_key.get(pair_key(first, second)):
            return [index for index in indices if index in copies] or copies[:1]
    found = [i for i in indices if _is_pair(row, pairs.first[i], pairs.second[i])]
    if len(found) < 2:
        return found
    same = [i for i in found if row["text_b"].lstrip("'") == pairs.second[i].lstrip("'")]
    same = same or [i for i in found if _bare(row["text_b"]) == _bare(pairs.second[i])]
    return [i for i in same if pairs.required_labels()[i] == meaning(row["given_label"])] or same


def _texts(row: dict[str, str]) -> tuple[str, str]:
    return row["text_a"], row["text_b"]


def _is_edited(cell: str, text: str) -> bool:
    """Whether a cell says something new. A spreadsheet rewrites numbers and dates unasked."""
    return _bare(cell) != _bare(text) and not (is_coded(cell) and is_coded(text))


def _bare(text: str) -> str:
    composed = unicodedata.normalize("NFC", text[:_COMPARED])
    return re.sub(r"\W", "", composed).casefold()[: _COMPARED // 2]


def _rows(table: Table) -> Iterator[tuple[str, dict[str, str]]]:
    header = None if table.names else find_header(table.head(), ReadOptions())
    top, below = (header.fields, header.line) if header else (table.names or [], 0)
    names = [name.lower() if name.lower() in _OWN else name for name in top]
    records = (record for record in table.records(lambda fields: True) if record.line > below)
    if missing := [name for name in ("row", "text_a", "text_b", *_LABELS) if name not in names]:
        raise InputError(f"It has no column {missing[0]}, so it is not an audit's file.")
    for line, fields, fault, _ in records:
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


def _is_pair(row: dict[str, str], first: str, second: str) -> bool:
    """Whether a row holds a pair, by letters and digits. A spreadsheet may have damaged one."""

    def is_damaged(cell: str, text: str) -> bool:
        lost = len(re.findall("[?\ufffd]", cell)) > len(re.findall("[?\ufffd]", text))
        return lost or (bool(re.search(r"\d", text)) and not re.search(r"[^\W\d]{4}", cell))

    texts = (row["text_a"], first), (row["text_b"], second)
    differing = [(cell, text) for cell, text in texts if _bare(cell) != _bare(text)]
    return len(differing) < 2 and all(is_damaged(*each) for each in differing)
