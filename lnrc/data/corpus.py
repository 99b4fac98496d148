"""A data set as arrays: all that a training reads, and nothing that depends on a path."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lnrc.data.noise import flip
from lnrc.data.sentences import Indices, Sentences
from lnrc.data.strings import Strings
from lnrc.keys import digest_arrays


@dataclass(frozen=True)
class Split:
    """Pairs, as the numbers of their two sentences, and their labels."""

    pairs: Indices
    labels: NDArray[np.int8]

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Indices) -> "Split":
        """Copy some of the rows."""
        return Split(self.pairs[rows], self.labels[rows])


@dataclass(frozen=True)
class Texts:
    """Sentences, as their `words`' numbers cut to the length limit, and `raw` as they were read."""

    sentences: Sentences
    raw: Strings
    words: Strings
    vectors: NDArray[np.float32]


@dataclass(frozen=True)
class Corpus(Texts):
    """Texts, and pairs of them in three splits. `overlap` was measured before the cut."""

    train: Split
    dev: Split
    test: Split
    overlap: NDArray[np.float64]
    """The Jaccard index of each training pair."""

    @cached_property
    def digest(self) -> str:
        """Name the corpus by all that a network reads or is scored on."""
        splits = (self.train, self.dev, self.test)
        arrays = (array for split in splits for array in (split.pairs, split.labels))
        texts = self.sentences.tokens, self.sentences.bounds, self.raw.content, self.raw.bounds
        return digest_arrays(*texts, self.vectors, *arrays)

    def with_noise(self, rate: float, seed: int) -> Self:
        """Flip labels of train and dev, never of test. The clean labels are not in the result."""
        return replace(
            self,
            train=replace(self.train, labels=flip(self.train.labels, rate, seed, "train")),
            dev=replace(self.dev, labels=flip(self.dev.labels, rate, seed, "dev")),
        )
