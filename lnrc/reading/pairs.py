"""The one reader of pairs. Every record is kept, has no verdict, or is rejected with a reason."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from lnrc.config.dataset import ReadOptions, UnlabelledOptions
from lnrc.reading.formats.opening import Readable, opened_table
from lnrc.reading.labels import interpret_classes, without_verdict
from lnrc.reading.layouts import matches_alone
from lnrc.reading.layouts.records import Answer
from lnrc.reading.row_reader import Layout, Rejection, RowBatch, RowReader
from lnrc.utils.arrays import Indices, Labels
from lnrc.utils.errors import InputError, option

MATCHES_ALONE = (
    "holds matches alone, and a classifier learns from non-matches too. Add some, with a label "
    "column or as a column `negative`."
)

_log = logging.getLogger(__name__)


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
    first: list[str]
    second: list[str]
    labels: Labels | None
    layout: Layout
    positions: Sequence[int]
    """Each pair's place among the file's records, rejected ones included, from 0."""
    ids: list[str] | None = None
    rejected: list[Rejection] = field(default_factory=list)
    no_verdict: int = 0
    """The records that are left out because they were skipped, are pending or have tied votes."""
    others: dict[str, list[str]] = field(default_factory=dict)
    """The columns besides the texts and the id, if they were asked for."""
    records: Sequence[int] = ()
    """With `others`: each pair's place among the records that the file's layout gives."""

    groups: Sequence[str] = ()
    """Each pair's value under `group_column`, if that was given."""
    votes: RowVotes | None = None
    """The votes behind the labels, if a record can hold several or says who labelled it."""
    faults: Sequence[str] = ()
    """From `stream_pairs`: why each record is not a pair, or an empty text if it is one."""

    def __len__(self) -> int:
        return len(self.first)

    @property
    def rows(self) -> int:
        """The pairs, and the records that are left out."""
        return len(self) + len(self.rejected) + self.no_verdict

    def columns(self) -> dict[str, Any]:
        """Return the first columns of any output about these pairs."""
        ids = {} if self.ids is None else {"id": self.ids}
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
        if self.layout.name == matches_alone.NAME:
            raise InputError(f"{self.name} {MATCHES_ALONE}")
        raise InputError(
            f"{self.name} has no labels: they are absent, empty or all -1. If a column holds them, "
            f"name it with {option('label_column')}. If this is a test file whose labels are "
            "withheld, leave `test` out: scores then come from pairs held out of `train`. "
            "If it holds matches alone, add non-matches and a label."
        )


def read_pairs(
    source: Readable, options: ReadOptions, with_others: bool = False, with_ties: bool = False
) -> TextPairs:
    """Read a file of any supported format and layout, a table in parts, or a DataFrame.

    A pair whose votes tie has no verdict, unless `with_ties` gives it the label of its first vote.
    """
    with opened_table(source, options) as (name, table, damaged):
        reader = RowReader(table, options, damaged, with_others)
        batch, answers = reader.read(), reader.extracted.answers if reader.extracted else None
        for index, position in enumerate(batch.positions if answers and with_ties else ()):
            if answers and answers[position] and not batch.labels[index]:
                batch.labels[index] = answers[position][0].value
        counts = Counter(batch.labels)
        # A value that never has a majority needs a meaning too.
        outvoted = {each.value for own in (answers or {}).values() for each in own} - counts.keys()
        values = counts + Counter(outvoted)
        meanings = interpret_classes(values, reader.layout.class_names, reader.options)
        rivals = reader.columns.other_verdicts
        if len(counts) == 1 and meanings and rivals and not reader.options.label_column:
            raise InputError(
                f"Every label under {reader.layout.columns['label']} is {batch.labels[0]!r}, and "
                f"{', '.join(rivals)} may hold the verdicts. Name the right column with "
                f"{option('label_column')}."
            )
    if meanings is None:
        return _as_pairs(name, batch, reader)
    marks = without_verdict(counts, reader.options) - meanings.keys()
    if counts.keys() - meanings.keys():
        batch = _labelled(batch, meanings, marks, reader)
    common = {value: meanings[value] for value, _ in counts.most_common() if value in meanings}
    return replace(
        _as_pairs(name, batch, reader),
        labels=np.array([meanings[value] for value in batch.labels], np.int8),
        layout=replace(reader.layout, labels=common, no_verdict=[v for v in counts if v in marks]),
        no_verdict=sum(counts[value] for value in marks),
        votes=_votes(batch, answers, meanings),
    )


def _votes(
    batch: RowBatch, answers: dict[int, list[Answer]] | None, meanings: dict[str, int]
) -> RowVotes | None:
    if answers is not None:
        by_row = [answers[position] for position in batch.positions]
    elif batch.annotators:
        by_row = [[Answer(*each)] for each in zip(batch.labels, batch.annotators, strict=True)]
    else:
        return None
    given = [(row, a) for row, own in enumerate(by_row) for a in own if a.value in meanings]
    return RowVotes(
        np.array([row for row, _ in given], np.int64),
        np.array([meanings[answer.value] for _, answer in given], np.int8),
        [answer.annotator for _, answer in given],
        sum(map(len, by_row)) - len(given),
    )


def stream_pairs(
    source: Readable, options: UnlabelledOptions, size: int, with_others: bool = False
) -> Iterator[TextPairs]:
    """Read every record, a batch at a time. More than `max_rejected` faults raise at the end."""
    with opened_table(source, options) as (name, table, damaged):
        reader = RowReader(table, options, damaged, with_others)
        while (batch := reader.read(size)).first:
            yield _as_pairs(name, batch, reader)
    rest = _as_pairs(name, batch, reader)
    if error := rest.excess_rejections(options.max_rejected, reader.seen):
        raise InputError(error)
    if rest.rejected:
        count = len(rest.rejected)
        _log.warning("%s: records with no score: %d (%s).", name, count, rest.first_rejections())


def _labelled(
    batch: RowBatch, meanings: dict[str, int], marks: set[str], reader: RowReader
) -> RowBatch:
    """Keep the pairs whose label has a meaning. Reject the rest, but for those with no verdict."""
    for line, value in zip(batch.lines, batch.labels, strict=True):
        if value not in meanings and value not in marks:
            reader.reject(line, f"the label {value[:40]!r} is not understood")
    kept = [value in meanings for value in batch.labels]
    return RowBatch(*(list(compress(column, kept)) for column in vars(batch).values()))


def _as_pairs(name: str, batch: RowBatch, reader: RowReader) -> TextPairs:
    """Return a batch without its labels, and with all rejections so far."""
    others = reader.columns.others() if batch.fields else {}
    return TextPairs(
        name=name,
        first=batch.first,
        second=batch.second,
        labels=None,
        layout=reader.layout,
        positions=batch.positions,
        ids=None if reader.columns.id is None else batch.ids,
        rejected=sorted(reader.rejected),
        records=batch.records,
        faults=batch.faults,
        groups=batch.groups,
        others={
            title: [row[index] if index < len(row) else "" for row in batch.fields]
            for index, title in others.items()
        },
    )
