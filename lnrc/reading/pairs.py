"""The one reader of pairs. Every record is kept, has no verdict, or is rejected with a reason."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lnrc.config.dataset import ReadOptions, UnlabelledOptions
from lnrc.reading.formats.opening import Source, opened_table
from lnrc.reading.labels import JUDGED, interpret_classes, without_verdict
from lnrc.reading.layouts.records import Answer
from lnrc.reading.row_reader import RowReader
from lnrc.reading.text_pairs import RowVotes, TextPairs
from lnrc.utils.errors import InputError, option

_log = logging.getLogger(__name__)


def read_pairs(
    source: Source, options: ReadOptions, with_others: bool = False, with_ties: bool = False
) -> TextPairs:
    """Read a file of any supported format and layout, a table in parts, or a DataFrame.

    A pair whose votes tie has no verdict, unless `with_ties` gives it the label of its first vote.
    """
    with opened_table(source, options) as table:
        reader = RowReader(table, options, with_others)
        pairs, answers = reader.read(), reader.extracted.answers or {}
        values = pairs.cells.get("label", [])
        for index, position in enumerate(pairs.positions if answers and with_ties else ()):
            if answers[position] and not values[index]:
                values[index] = answers[position][0].value
        counts = Counter(values)
        # A value that never has a majority needs a meaning too.
        outvoted = {each.value for own in answers.values() for each in own} - counts.keys()
        meanings = interpret_classes(counts + Counter(outvoted), pairs.layout.class_names, options)
        rivals = reader.columns.other_verdicts
        if len(counts) == 1 and meanings and rivals and not reader.options.label_column:
            raise InputError(
                f"Every label under {pairs.layout.columns['label']} is {values[0]!r}, and "
                f"{', '.join(rivals)} may hold the verdicts. Name the right column with "
                f"{option('label_column')}."
            )
    if meanings is None:
        return replace(pairs, rejected=reader.rejected)
    meanings |= {word: label for label, word in enumerate(JUDGED) if word in counts}
    marks = without_verdict(counts, options) - meanings.keys()
    if counts.keys() - meanings.keys():
        for line, value in zip(pairs.lines, values, strict=True):
            if value not in meanings and value not in marks:
                reader.reject(line, f"the label {value[:40]!r} is not understood")
        pairs = pairs.take([value in meanings for value in values])
    common = {value: meanings[value] for value, _ in counts.most_common() if value in meanings}
    return replace(
        pairs,
        layout=replace(pairs.layout, labels=common, no_verdict=[v for v in counts if v in marks]),
        labels=np.array([meanings[value] for value in pairs.cells["label"]], np.int8),
        votes=_votes(pairs, answers, meanings),
        rejected=sorted(reader.rejected),
        no_verdict=sum(counts[value] for value in marks),
    )


def _votes(
    pairs: TextPairs, answers: dict[int, list[Answer]], meanings: dict[str, int]
) -> RowVotes | None:
    if answers:
        by_row = [answers[position] for position in pairs.positions]
    elif people := pairs.cells.get("annotator"):
        by_row = [
            [Answer(value, who)] for value, who in zip(pairs.cells["label"], people, strict=True)
        ]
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
    source: Source, options: UnlabelledOptions, size: int, with_others: bool = False
) -> Iterator[TextPairs]:
    """Read every record, a batch at a time. More than `max_rejected` faults raise at the end."""
    with opened_table(source, options) as table:
        reader = RowReader(table, options, with_others)
        while batch := reader.read(size):
            yield batch
    rest = replace(batch, rejected=reader.rejected)
    if error := rest.excess_rejections(options.max_rejected, reader.seen):
        raise InputError(error)
    if count := len(rest.rejected):
        _log.warning(
            "%s: records with no score: %d (%s).", rest.name, count, rest.first_rejections()
        )
