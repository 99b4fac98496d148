"""Reading an audit back, once a reviewer has filled in some of its last column."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lnrc.data.pairs import TextPairs
from lnrc.data.reading import limits
from lnrc.data.reading.containers import unpacked
from lnrc.data.reading.formats import open_table
from lnrc.data.reading.labels import meaning, number
from lnrc.errors import InputError
from lnrc.evidence.flips import Labels
from lnrc.spec import Reading

COLUMN = "corrected_label"
_NEEDED = "row", "text_a", "text_b", "given_label", "is_label_issue", COLUMN


@dataclass(frozen=True)
class Review:
    """How many rows a reviewer has judged and changed, and how many of those the audit flagged."""

    reviewed: int
    changed: int
    flagged: int
    precision: float | None
    """The share of the reviewed and flagged rows whose label was indeed wrong."""


class Verdict(NamedTuple):
    """A reviewer's label, beside what the audit said."""

    label: int
    given: int
    flagged: bool


@dataclass(frozen=True)
class Verdicts:
    """The reviewed pairs, by their index among a file's pairs."""

    by_pair: dict[int, Verdict]

    def apply(self, pairs: TextPairs) -> Labels:
        """Copy a file's labels, with the reviewer's in their place."""
        labels = pairs.required_labels().copy()
        labels[list(self.by_pair)] = [verdict.label for verdict in self.by_pair.values()]
        return labels

    def summary(self) -> Review:
        """Count the verdicts."""
        counts = Counter((each.flagged, each.label != each.given) for each in self.by_pair.values())
        flagged = counts[True, True] + counts[True, False]
        changed = counts[True, True] + counts[False, True]
        return Review(
            counts.total(), changed, flagged, counts[True, True] / flagged if flagged else None
        )


def read_review(path: Path, pairs: TextPairs) -> Verdicts:
    """Match the filled-in rows to a file's pairs. The rows may be sorted, or some deleted."""
    index_of: dict[float | None, int] = {
        position: index for index, position in enumerate(pairs.positions)
    }
    verdicts: dict[int, Verdict] = {}
    with unpacked(path, limits.PAIR_BYTES) as content:
        table, _ = open_table(content, Reading())
        records = table.records(lambda fields: True)
        names = table.names or next((record.fields for record in records), [])
        if missing := [name for name in _NEEDED if name not in names]:
            raise InputError(f"It has no column {missing[0]}, so it is not an audit's file.")
        for line, fields, fault in records:
            row, where = dict(zip(names, fields, strict=False)), f"In {table.unit} {line}"
            if fault or any(fields[len(names) :]) or len(fields) < names.index(COLUMN) - 1:
                raise InputError(f"{where} the fields do not match the header. Mend it.")
            if not (answer := row.get(COLUMN)):
                continue
            label, given = pairs.layout.labels.get(answer), meaning(row["given_label"])
            if (
                label := label if meaning(answer) is None else meaning(answer)
            ) is None or given is None:
                raise InputError(f"{where} {answer!r} is not a label. Write 1, 0 or nothing.")
            index = index_of.get(number(row["row"]))
            if index is None or not _has_texts(row, pairs.first[index], pairs.second[index]):
                raise InputError(
                    f"{where} the texts are not those of row {row['row']} of {pairs.name}. "
                    "Give the file that was audited."
                )
            verdict = Verdict(label, given, meaning(row["is_label_issue"]) == 1)
            if verdicts.setdefault(index, verdict).label != label:
                raise InputError(f"Row {row['row']} is given both labels. Keep one.")
    return Verdicts(verdicts)


def _has_texts(row: dict[str, str], first: str, second: str) -> bool:
    """Compare letters and digits alone, and allow for one text that a spreadsheet has rewritten."""

    def bare(text: str) -> str:
        return re.sub(r"\W", "", text).casefold()

    found = [bare(row["text_a"]), bare(row["text_b"])]
    same = [each == bare(text) for each, text in zip(found, (first, second), strict=True)]
    rewritable = [
        not text.isascii() or not re.search("[A-Za-z]{4}", text) for text in (first, second)
    ]
    return any(same) and all(map(max, same, rewritable))
