"""Sentences as word numbers, laid end to end."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lnrc.utils.arrays import Indices

EMPTY = 0
"""The number of the one word of an empty sentence. Its text is "" and its vector is zero."""


SHORT = 64
"""Sentences of up to this many tokens may be padded to one another's length."""


def length_class(lengths: Indices) -> Indices:
    """Return 0 for each `SHORT` length, 1 for up to twice that, 2 for four times, and so on."""
    return np.ceil(np.log2(np.maximum(lengths, SHORT) / SHORT)).astype(np.int64)


def ranges(starts: Indices, lengths: Indices) -> Indices:
    """Concatenate `range(start, start + length)` for each start and length."""
    offsets = np.cumsum(lengths) - lengths
    return np.asarray(np.repeat(starts - offsets, lengths) + np.arange(lengths.sum()))


@dataclass(frozen=True)
class Sentences:
    """Sentence `i` is `tokens[bounds[i]:bounds[i + 1]]`, and has at least one token."""

    tokens: NDArray[np.int32]
    bounds: Indices

    @classmethod
    def number(cls, sentences: Iterable[list[str]]) -> tuple[Self, list[str]]:
        """Number words in order of appearance. Returns the sentences and the vocabulary."""
        numbers = {"": EMPTY}
        tokens: list[int] = []
        bounds = [0]
        for words in sentences:
            tokens.extend(numbers.setdefault(word, len(numbers)) for word in words or [""])
            bounds.append(len(tokens))
        return cls(np.array(tokens, np.int32), np.array(bounds, np.int64)), list(numbers)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def lengths(self, chosen: Indices) -> Indices:
        """Count the tokens of the chosen sentences, keeping the shape of `chosen`."""
        return self.bounds[chosen + 1] - self.bounds[chosen]

    def take(self, chosen: Indices, max_tokens: int | None = None) -> Self:
        """Copy the chosen sentences in order, each cut to `max_tokens`."""
        lengths = np.minimum(self.lengths(chosen), max_tokens or len(self.tokens))
        tokens = self.tokens[ranges(self.bounds[chosen], lengths)]
        return type(self)(tokens, np.concatenate([[0], np.cumsum(lengths)]))
