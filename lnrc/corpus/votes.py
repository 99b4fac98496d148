"""Several labels for one pair: gathering them from a file's rows, and how far they agree."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lnrc.corpus.copies import first_copies
from lnrc.reading.text_pairs import RowVotes, TextPairs
from lnrc.text.identity import roughly, text_identities
from lnrc.utils.arrays import Floats, Indices, Labels

# Repeated rows that name no annotator are votes only if these shares of the pairs are repeated,
# and of the repeats disagree. Otherwise they are copies, with a few contradictions among them.
_FEWEST_REPEATED, _FEWEST_DISAGREEING = 0.2, 0.02
# So many pairs with several votes tell how often people err.
_ENOUGH_PAIRS = 30


@dataclass(frozen=True)
class VoteSummary:
    """How many distinct pairs, votes and named annotators a file has."""

    pairs: int
    votes: int
    annotators: int
    agreement: float | None
    """The chance that two votes on one pair are the same. None if no pair has two."""


@dataclass(frozen=True)
class Votes:
    """A file's votes. Its distinct pairs are numbered in the order of their first rows."""

    pair: Indices
    labels: Labels
    annotator: Indices
    names: list[str]
    """Each annotator's. The empty name stands for all who are not named."""
    pair_of_row: Indices
    first_row: Indices

    @classmethod
    def of_rows(cls, identities: Indices, labels: Labels) -> Self:
        """Take each row as an unnamed vote. `identities` numbers the two texts of each."""
        first_row, pair = np.unique(first_copies(identities), return_inverse=True)
        return cls(pair, labels, np.zeros_like(pair), [""], pair, first_row)

    @cached_property
    def counts(self) -> Indices:
        """For each pair, its votes for no match and for a match."""
        return _tally(self.pair, self.labels, len(self.first_row))

    @cached_property
    def signs(self) -> Floats:
        """Each vote as 1 for a match, or -1."""
        return 2.0 * self.labels - 1

    @cached_property
    def have_company(self) -> NDArray[np.bool_]:
        """For each vote, whether its pair has another to check it against."""
        return np.asarray(self.counts.sum(1)[self.pair] > 1)

    @property
    def majority(self) -> Labels:
        """Each pair's commoner label, or -1 for a tie."""
        against, in_favour = self.counts.T
        return np.where(against == in_favour, -1, in_favour > against).astype(np.int8)

    @property
    def disagreements(self) -> Floats:
        """For each pair with two votes or more, the chance that two of them differ."""
        against, in_favour = self.counts[self.counts.sum(1) > 1].T
        total = against + in_favour
        return np.asarray(2 * against * in_favour / (total * (total - 1)))

    @property
    def overlap(self) -> bool:
        """Whether enough pairs have several votes to learn from their agreement."""
        return len(self.disagreements) >= min(_ENOUGH_PAIRS, _FEWEST_REPEATED * len(self.first_row))

    def summary(self) -> VoteSummary:
        """Count them."""
        agreement = float(1 - self.disagreements.mean()) if len(self.disagreements) else None
        named = sum(map(bool, self.names))
        return VoteSummary(len(self.first_row), len(self.labels), named, agreement)


def gather_votes(file: TextPairs, identities: Indices, last_wins: bool = True) -> Votes | None:
    """Return a file's votes, or None if it has one label a pair and not several annotators.

    `identities` numbers the two texts of each row. A named person counts once on a pair, by their
    last vote, or without `last_wins`, once for each label that they gave it.
    """
    if file.labels is None or not len(file):
        return None
    unnamed = Votes.of_rows(identities, file.labels)
    rows, labels, people, _ = file.votes or RowVotes(np.arange(len(file)), file.labels, [])
    spelling, spellings = pd.factorize(np.array(people or [""] * len(rows), object))
    person, pair = text_identities(spellings, roughly), unnamed.pair_of_row[rows]
    annotator, names = person[spelling], spellings[np.unique(person, return_index=True)[1]]
    is_named, tallies = (names != "")[annotator], _tally(rows, labels, len(file))
    said = pd.DataFrame({"pair": pair, "who": annotator} | ({} if last_wins else {"label": labels}))
    is_outdated = is_named & said.duplicated(keep="last").to_numpy()
    # A whole row of unnamed votes that comes again is a copy.
    is_repeat = pd.DataFrame(tallies).assign(pair=unnamed.pair_of_row).duplicated().to_numpy()
    kept = ~np.where(is_named, is_outdated, (is_repeat & (tallies.sum(1) > 1))[rows])
    votes = replace(
        unnamed, pair=pair[kept], labels=labels[kept], annotator=annotator[kept], names=[*names]
    )
    if len(names) > 1 or tallies.sum(1).max() > 1 or (last_wins and is_outdated.any()):
        return votes
    is_repeated = len(votes.disagreements) >= _FEWEST_REPEATED * len(votes.first_row)
    return votes if is_repeated and votes.disagreements.mean() >= _FEWEST_DISAGREEING else None


def _tally(owner: Indices, labels: Labels, size: int) -> Indices:
    return np.bincount(2 * owner + labels, minlength=2 * size).reshape(-1, 2)
