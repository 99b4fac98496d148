"""Sentences as word numbers, laid end to end."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lnrc.utils.arrays import Floats, Indices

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


@dataclass(frozen=True)
class Strings:
    """String `i` is the UTF-8 in `content[bounds[i]:bounds[i + 1]]`."""

    content: NDArray[np.uint8]
    bounds: Indices

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        """Pack strings in order."""
        encoded = [string.encode(errors="replace") for string in strings]
        bounds = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> str:
        return self.content[self.bounds[index] : self.bounds[index + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        return (self[index] for index in range(len(self)))


def jaccard(sentences: Sentences, pairs: Indices) -> Floats:
    """Return each pair's Jaccard index: words in both sentences over words in either."""
    words = csr_array((sentences.tokens != EMPTY, sentences.tokens, sentences.bounds), copy=True)
    words.sum_duplicates()
    first, second = words[pairs[:, 0]], words[pairs[:, 1]]
    both = (first * second).sum(axis=1)
    either = first.sum(axis=1) + second.sum(axis=1) - both
    return np.asarray(both / np.maximum(either, 1), np.float64)
