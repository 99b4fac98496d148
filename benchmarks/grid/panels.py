"""Panels of synthetic raters, and their votes."""

from typing import NamedTuple

import numpy as np

from lnrc.corpus.votes import Votes


class Rater(NamedTuple):
    """The chances of a wrong vote on a non-match and on a match, and of a vote at all."""

    negative: float
    positive: float
    present: float = 1
    marks: tuple[int, ...] = (0, 1)
    """The labels that the rater writes down. Any other stays blank."""


def honest(*errors: float, present: float = 1) -> list[Rater]:
    """Return raters who err alike on both classes."""
    return [Rater(each, each, present) for each in errors]


MARKS_NO, MARKS_YES = (Rater(0.1, 0.1, 0.6, (label,)) for label in (0, 1))
PANELS = {
    "one, and another on a fifth": [*honest(0.15), *honest(0.15, present=0.2)],
    "two alike": honest(0.2, 0.2),
    "three alike": honest(0.1, 0.1, 0.1),
    "five alike and poor": honest(*[0.3] * 5),
    "five, often absent": honest(*[0.15] * 5, present=0.5),
    "a hundred alike, mostly absent": honest(*[0.2] * 100, present=0.03),
    "unequal: two": honest(0.05, 0.35),
    "unequal: three": honest(0.05, 0.3, 0.42),
    "unequal: twelve, often absent": honest(*np.linspace(0.05, 0.45, 12), present=0.25),
    "unequal: strict and lenient": [Rater(0.02, 0.4), Rater(0.4, 0.02), Rater(0.02, 0.4)],
    "one of three contrary": honest(0.1, 0.2, 0.85),
    "one of two contrary": honest(0.1, 0.85),
    "two of five contrary": honest(0.1, 0.1, 0.2, 0.8, 0.8),
    "one of three always says no": [*honest(0.1, 0.1), Rater(0, 1)],
    "one of three marks only matches": [*honest(0.15, 0.15), MARKS_YES],
    "each marks one class": [MARKS_YES, MARKS_YES, MARKS_NO, MARKS_NO],
    "two mark matches, and one the rest": [MARKS_YES, MARKS_YES, MARKS_NO],
}


def cast(panel: list[Rater], truth: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Return a column of votes for each rater, with -1 for none."""
    columns = []
    for rater in panel:
        votes = truth ^ (random.rand(len(truth)) < np.array(rater[:2])[truth])
        is_cast = (random.rand(len(truth)) < rater.present) & np.isin(votes, rater.marks)
        columns.append(np.where(is_cast, votes, -1))
    return np.column_stack(columns).astype(np.int8)


def as_votes(table: np.ndarray, named: bool = True) -> Votes:
    """Take each vote of such a table as a row of a file. Every pair must have one."""
    pair, rater = np.nonzero(table >= 0)
    names = [*map(str, range(table.shape[1]))] if named else [""]
    first_row = np.unique(pair, return_index=True)[1]
    return Votes(pair, table[pair, rater], rater * named, names, pair, first_row)
