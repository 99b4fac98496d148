"""A data set as arrays: all that a run reads, and nothing that depends on a path."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lnrc.config.noise import Noise
from lnrc.corpus.copies import shares_sentence, without_copies
from lnrc.corpus.flips import CleanPairs, flip
from lnrc.text.identity import look_alike, roughly, same_text, text_identities
from lnrc.text.sentences import Sentences, Strings
from lnrc.utils.arrays import Floats, Indices, Labels
from lnrc.utils.digests import digest_arrays, shuffled


@dataclass(frozen=True)
class Split:
    """Pairs, as the numbers of their two sentences, and their labels."""

    pairs: Indices
    labels: Labels
    gold: Labels | None = None
    """Trusted labels, with -1 where there is none. No method and no selection rule gets them."""
    doubt: Floats | None = None
    """If the labels are a consensus of votes, the chance that each is wrong by its votes alone."""
    group: Indices | None = None
    """Which pairs are held out together, if more do than the copies of a pair."""
    verdicts: Labels | None = None
    """A reviewer's labels, with -1 where there is none. They have replaced the given ones."""
    given: Labels | None = None
    """With `verdicts`: all labels as they were before."""
    noisy: Labels | None = None
    """For each of the data set's `noisy_columns`, a column of labels, with -1 for none."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Indices) -> "Split":
        """Copy some of the rows."""
        return replace(self, **{k: v[rows] for k, v in vars(self).items() if v is not None})

    def with_verdicts(self, verdicts: Labels) -> "Split":
        """Put a reviewer's labels in the place of the given ones."""
        labels = np.where(verdicts < 0, self.labels, verdicts)
        return replace(self, labels=labels, verdicts=verdicts, given=self.labels)

    @property
    def true_labels(self) -> Labels:
        """The gold labels where there are some, and otherwise the labels as they were read."""
        return self.labels if self.gold is None else np.where(self.gold < 0, self.labels, self.gold)


NO_PAIRS = Split(np.empty((0, 2), np.int64), np.empty(0, np.int8))


@dataclass(frozen=True)
class Texts:
    """Sentences as word numbers (cut to the length limit) and `raw`, and each word's vector."""

    sentences: Sentences
    raw: Strings
    words: Strings
    vectors: NDArray[np.float32]

    def sides(self, pairs: Indices) -> list[list[str]]:
        """Return the first texts of some pairs, and their second texts."""
        return [[self.raw[number] for number in side] for side in pairs.T.tolist()]


@dataclass(frozen=True)
class Corpus(Texts):
    """Texts, and labelled pairs of them in three splits. Dev and test may be empty."""

    train: Split
    dev: Split
    test: Split
    overlap: Floats
    """The Jaccard index of each training pair, measured before its sentences were cut."""
    mirrored: bool = False
    """Whether each pair was also given swapped, before the split."""
    is_for_use: bool = False
    """Whether it is for `train` or `audit`, whose probabilities a user acts on, and no sweep's."""
    clean_dev: bool = False
    """Whether the dev labels are trusted, and so never flipped."""
    raw_rows: bool = False
    """Whether its data set has `raw_rows`."""
    trusted_size: int = 0
    """How many training pairs have a true label that a method may ask for."""

    @cached_property
    def identities(self) -> Indices:
        """For each sentence, a number that it shares with its copies."""
        return text_identities(self.raw, roughly if self.raw_rows else same_text)

    @property
    def seen_sentences(self) -> Indices:
        """The sentences of train and dev, in order. Those that only test has come after them."""
        return np.union1d(self.train.pairs, self.dev.pairs)

    @cached_property
    def new_test_rows(self) -> Indices | None:
        """The test pairs that share no sentence with train or dev. None if that is all of them."""
        if self.raw_rows or not len(self.test):
            return None
        alike = text_identities(self.raw, look_alike)
        is_seen = shares_sentence(alike[self.test.pairs], alike[self.seen_sentences])
        return np.flatnonzero(~is_seen) if is_seen.any() else None

    @cached_property
    def digest(self) -> str:
        """The hash of all that a network reads or is scored on."""
        splits = (self.train, self.dev, self.test)
        arrays = (array for split in splits for array in (split.pairs, split.labels))
        texts = self.sentences.tokens, self.sentences.bounds, self.raw.content, self.raw.bounds
        optional = ((s.gold, s.doubt, s.group, s.verdicts, s.given) for s in splits)
        extras = [each for own in optional for each in own if each is not None]
        marks = [self.clean_dev, self.is_for_use]
        # Raw rows keep the digests that they had before there was another kind.
        marks += [] if self.raw_rows else [True]
        extras += [np.array(marks)] if any(marks) else []
        return digest_arrays(*texts, self.vectors, *arrays, *extras)

    def training_part(self) -> Self:
        """Return the corpus without its dev and test pairs: all that a method may see."""
        return replace(self, dev=NO_PAIRS, test=NO_PAIRS)

    def without_test(self) -> Self:
        """Drop the test pairs, and the sentences and words that only they have."""
        sentences = self.sentences.take(self.seen_sentences)
        vectors = self.vectors[: sentences.tokens.max() + 1]
        raw = Strings.of(islice(self.raw, len(sentences)))
        words = Strings.of(islice(self.words, len(vectors)))
        return replace(self, test=NO_PAIRS, **vars(Texts(sentences, raw, words, vectors)))

    def without_copies(self) -> tuple[Self, Indices]:
        """Drop training rows that merely repeat another. Also gives each old row's new number."""
        rows, new_row = without_copies(self.identities[self.train.pairs], self.train.labels)
        return replace(self, train=self.train.take(rows), overlap=self.overlap[rows]), new_row

    @cached_property
    def trusted(self) -> Labels:
        """The true labels of `trusted_size` training pairs, drawn at random, and otherwise -1."""
        known = self.train.labels if self.train.gold is None else self.train.gold
        order, labels = shuffled(len(known), "trusted"), np.full_like(known, -1)
        rows = order[known[order] >= 0][: self.trusted_size]
        labels[rows] = known[rows]
        return labels

    def with_noise(self, noise: Noise, seed: int) -> Self:
        """Flip labels of train and dev, never of test. The clean labels are not in the result."""

        def flipped(split: Split, name: str) -> Split:
            pairs = CleanPairs(split.labels, seed, name, split.pairs, self.sentences, self.raw)
            is_kept = self.clean_dev and name == "dev"
            labels = split.labels if is_kept else flip(pairs, noise)
            return replace(split, labels=labels, gold=None, noisy=None)

        return replace(self, train=flipped(self.train, "train"), dev=flipped(self.dev, "dev"))
