"""Reading verdicts back from an audit's table and from files of corrections."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import zip_longest
from os.path import relpath
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lnrc.auditing.history import HISTORY, TAKEN_BACK, Event, in_order, merged, parse_history
from lnrc.auditing.pair_keys import KEY, PairFinder, bare
from lnrc.config.dataset import ReadOptions
from lnrc.reading.formats.opening import Readable, Source, as_source, opened_table
from lnrc.reading.formats.table import Table
from lnrc.reading.labels import meaning, number
from lnrc.reading.other_columns import output_names
from lnrc.reading.values import is_coded
from lnrc.utils import atomic
from lnrc.utils.arrays import Labels
from lnrc.utils.errors import InputError

COLUMN, SOURCE, UNMATCHED = "corrected_label", "corrected_in", ".unmatched.csv"
SETTLED = "reviewer's verdict"
"""The `reason` of a row whose quality comes from a verdict, and no longer from the audit."""
OF_VOTES = "consensus_label", "consensus_quality", "votes_for_match", "votes_against"
_NEEDED = "row", "text_a", "text_b", COLUMN, "given_label", "predicted_label"
_UNDATED_DOWNLOAD = {*_NEEDED, "reason", "review_order", "review_weight"}
OWN = {*_UNDATED_DOWNLOAD, *OF_VOTES, SOURCE, KEY, HISTORY, "id", "label_quality", "is_label_issue"}
# A file of so many rows, none of which holds a pair of the input, is about another input.
_FOREIGN_ROWS = 10

Row = dict[str, str]
Corrections = Source | list[Source] | None
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Review:
    """How many pairs have a verdict, and how many of their rows' labels change or were flagged."""

    reviewed: int
    changed: int
    flagged: int
    precision: float | None
    """The share of those flagged labels that were indeed wrong."""


class Verdict(NamedTuple):
    """A reviewer's label for all copies of a pair, and what the reviewed audit said of it."""

    label: int
    drawn: tuple[float, float] | None = None
    """Its rank in that audit's order of review, and its weight there."""
    predicted: int | None = None


class Verdicts:
    """All that reviewers have said of a file's pairs, which go by their `pair_key`."""

    def __init__(
        self, finder: PairFinder, files: list[Readable], out: Path | None, with_notes: bool = False
    ) -> None:
        """Read the audit's own table `out`, if it exists, and then the `files` of corrections."""
        self.finder, self.by_pair = finder, dict[int, Verdict]()
        self.histories: dict[int, list[Event]] = {}
        self.notes = defaultdict[str, dict[int, str]](dict)
        """What the reviewer has written in added columns, or over the input's other columns."""
        self.unmatched: list[Row] = []
        """The own table's reviewed rows whose pairs have left the input."""
        self._disputed, self._lost = dict[int, str](), list[str]()
        self._now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        own = [*filter(is_review, [out.with_suffix(UNMATCHED), out])] if out else []
        for place, file in enumerate([*own, *files]):
            is_own = place < len(own)
            name = relpath(file, out and out.parent) if isinstance(file, Path) else ""
            if out and name == out.name and not is_own:
                continue
            with opened_table(file, ReadOptions()) as table:
                for key, rows in self._by_pair(table, is_own, with_notes).items():
                    self._add(key, rows, "" if is_own else name, may_clear=is_own or not own)

    def labels(self, keys: Iterable[int]) -> Labels:
        """Return the verdict on each of some pairs, or -1 where there is none."""
        return np.array([self.by_pair.get(key, Verdict(-1)).label for key in keys], np.int8)

    def report(self, flags: Sequence[bool] = ()) -> Review | None:
        """Warn of what needs a look, and count. Without `flags`, the reviewed audit's are taken."""
        if self._lost:
            said = "Reviewed rows that do not count, as the input lacks their pairs: %d (%s)."
            _log.warning(said, len(self._lost), "; ".join(self._lost[:3]))
        if self._disputed:
            some = [f"row {row}: {self.histories[key][-1]}" for key, row in self._disputed.items()]
            said = "Pairs on which two files disagree: %d. The latest verdict stands, as in %s."
            _log.warning(said, len(some), "; ".join(some[:3]))
        changed, flagged = [], []
        for index, label in enumerate(self.finder.pairs.required_labels().tolist()):
            if verdict := self.by_pair.get(self.finder.keys[index]):
                changed.append(verdict.label != label)
                if flags[index] if flags else verdict.predicted == 1 - label:
                    flagged.append(changed[-1])
        precision = sum(flagged) / len(flagged) if flagged else None
        return Review(len(self.by_pair), sum(changed), len(flagged), precision) if changed else None

    def _by_pair(self, table: Table, is_own: bool, with_notes: bool) -> dict[int, list[Row]]:
        """Group the rows that bear on a verdict. Of the own table, keep notes and lost rows too."""
        pairs, rows_of, lost, found = self.finder.pairs, defaultdict(list), [], []
        inputs = {title: pairs.others[name] for name, title in output_names(pairs, OWN).items()}
        is_aside = table.name.endswith(UNMATCHED)
        not_notes = OWN | {*map(pairs.layout.columns.get, ("label", "annotator"))}
        has_notes = is_own and (with_notes or is_aside)
        for row in _rows(table, self.finder):
            found.append(bool(copies := self.finder.find(row)))
            is_reviewed = row[COLUMN] or row.get(HISTORY) or row.get("reason") == SETTLED
            notes = [name for name in row if has_notes and row[name] and name not in not_notes]
            if not copies:
                lost += [row] if is_reviewed or notes - inputs.keys() else []
                continue
            if (key := self.finder.keys[copies[0]]) in self.histories or is_reviewed:
                rows_of[key].append(row)
            for name in notes:
                if name not in inputs or all(_differs(row[name], inputs[name][n]) for n in copies):
                    self.notes[name][copies[0]] = row[name]
        if lost and len(found) >= _FOREIGN_ROWS and not (any(found) or is_aside):
            fault = f"It holds another file's review: its pairs are not in {pairs.name}."
            or_else = " To keep what is in it, give another --out." if is_own else ""
            raise InputError(f"{fault} Give the file that was audited.{or_else}")
        self._lost += [f"row {row['row']} of {table.name}" for row in lost]
        self.unmatched += lost if is_own else []
        return rows_of

    def _add(self, key: int, rows: list[Row], source: str, may_clear: bool) -> None:
        known, (carried, value) = self.histories.get(key, []), _stated(rows, source)
        if known and (value or carried) and known[-1].value != (value or TAKEN_BACK):
            self._disputed[key] = rows[0]["row"]
        time = "" if rows[0].keys() & OWN == _UNDATED_DOWNLOAD else self._now
        if not (history := merged(known, carried, Event(value, time, source), may_clear)):
            return
        self.histories[key], label = history, history[-1].value
        if label == TAKEN_BACK:
            self.by_pair.pop(key, None)
        elif label == value:
            row = min(rows, key=lambda row: number(row.get("review_order", "")) or np.inf)
            rank, weight = (number(row.get(name, "")) for name in ("review_order", "review_weight"))
            drawn = (rank, weight) if rank and weight else None
            predicted = None if row.get("reason") == SETTLED else meaning(row["predicted_label"])
            self.by_pair[key] = Verdict(int(label), drawn, predicted)


def as_sources(corrections: Corrections) -> list[Readable]:
    """List none, one or several files of corrections."""
    several = corrections if isinstance(corrections, list | tuple) else [corrections]
    return [as_source(each) for each in several if each is not None]


def is_review(path: Path) -> bool:
    """Whether a file has the reviewer's column, in any encoding, or is a workbook that may."""
    return atomic.starts_with(path, rb"PK|.*corrected[_ ]label")


def is_audit_of(path: Path, finder: PairFinder) -> bool:
    """Whether a file is an audit's table, most of whose rows are among some pairs."""
    with suppress(InputError), opened_table(path, ReadOptions()) as table:
        found = [bool(finder.find(row)) for row in _rows(table, finder)]
        return 2 * sum(found) > len(found)
    return False


def _stated(rows: list[Row], source: str) -> tuple[list[Event], str]:
    """Return the history that a pair's rows carry, and what their cells say now."""
    carried, edits = [], set()
    # An earlier release wrote a verdict beside one copy alone, and as the predicted label too.
    for row in [row for row in rows if row[COLUMN] or row.get(HISTORY)] or rows:
        history = parse_history(row.get(HISTORY, ""), source)
        if not history and row.get("reason") == SETTLED:
            history = [Event(str(meaning(row["predicted_label"])), "", row.get(SOURCE) or source)]
        if not history or history[-1].value != (row[COLUMN] or TAKEN_BACK):
            edits.add(row[COLUMN])
        carried += history
    if {"0", "1"} <= edits:
        raise InputError(f"The pair of row {rows[0]['row']} is given both labels. Keep one.")
    return carried, max(edits) if edits else in_order(carried)[-1].value


def _differs(cell: str, text: str) -> bool:
    """Whether a cell says something new. A spreadsheet rewrites numbers and dates unasked."""
    return cell != text and bare(cell) != bare(text) and not (is_coded(cell) and is_coded(text))


def _rows(table: Table, finder: PairFinder) -> Iterator[Row]:
    """Yield the rows. A verdict may be a usual word for yes or no, or one of the input's labels."""
    # A reviewer's column that is still empty counts too.
    top = table.header.fields if table.header else table.names or []
    usual = {name: name.lower().replace(" ", "_") for name in top}
    names = [usual[name] if usual[name] in OWN - {*top} else name for name in top]
    if missing := [name for name in _NEEDED if name not in names]:
        raise InputError(f"It has no column {missing[0]}, so it is not an audit's file.")
    for line, fields, fault, _ in table.body():
        where = f"In {table.unit} {line}"
        if fault or any(fields[len(names) :]) or len(fields) <= names.index("predicted_label"):
            raise InputError(f"{where} the fields do not match the header. Mend it.")
        row = dict(zip_longest(names, fields[: len(names)], fillvalue=""))
        label = meaning(text := row[COLUMN])
        value = str(finder.pairs.layout.labels.get(text, text.lower()) if label is None else label)
        if value not in ("", "0", "1", TAKEN_BACK):
            raise InputError(f"{where} {text!r} is not a label. Write 1, 0 or nothing.")
        yield row | {COLUMN: value}
