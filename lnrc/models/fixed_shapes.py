"""Batches in fixed shapes: whole pairs are dealt into rows of token slots of one width.

A batch takes the fewest rows that hold it, of a few allowed numbers. So a run has few shapes, and
no pair is cut or moved to another batch. A short batch is filled up with pairs of no tokens.
Shapes: S batches, B pairs, N = 2B sentences, T slots.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lnrc.text.sentences import SHORT, Sentences, length_class
from lnrc.utils.arrays import Indices

_NARROWEST = 128
_LENGTH_MULTIPLE = 16
_HEADROOM = 1.1


class Shape(NamedTuple):
    """The rows of a batch, the pairs that it has room for, and the longest sentence allowed."""

    rows: int
    pairs: int
    longest: int

    @classmethod
    def usual(cls, sentences: Sentences, pairs: Indices, batch_size: int) -> Self:
        """Return the shape that most random batches of `pairs` fit, if their texts are short."""
        longest = min(SHORT, int(np.diff(sentences.bounds).max()))
        shape = cls(1, batch_size, longest + -longest % _LENGTH_MULTIPLE)
        slots = 2 * sentences.lengths(pairs).mean() * batch_size * _HEADROOM
        while shape.rows * shape.width < slots:
            shape = shape.larger()
        return shape

    @property
    def width(self) -> int:
        """The slots of a row, which hold any one pair."""
        return max(_NARROWEST, 2 * self.longest)

    def widened(self, doublings: int) -> Self:
        """Return a shape of about as many slots for a batch with a long text, in fewer rows."""
        wide = self._replace(rows=1, longest=SHORT << doublings)
        while wide.rows * wide.width < self.rows * self.width:
            wide = wide.larger()
        return wide if doublings else self

    def larger(self) -> Self:
        """Return the shape with the next number of rows: 1, 2, 3, 4, 6, 8, 12, 16, 24 and so on."""
        return self._replace(rows=self.rows + 2 ** max(0, math.floor(math.log2(self.rows)) - 1))


class SlotPlan(NamedTuple):
    """Where the tokens of each batch go."""

    sentences_S3N: NDArray[np.int32]
    """Each sentence's first slot, its length, and where it starts among the corpus's tokens."""
    shapes: list[Shape]


def plan_slots(sentences: Sentences, batches: Sequence[Indices], usual: Shape) -> SlotPlan:
    """Plan many batches at once. Each is an array of pairs of sentence numbers."""
    present_SB = np.arange(usual.pairs) < np.array([len(batch) for batch in batches])[:, None]
    pairs_SB2 = np.zeros((*present_SB.shape, 2), np.int64)
    pairs_SB2[present_SB] = np.concatenate(batches)
    lengths_SB2 = sentences.lengths(pairs_SB2) * present_SB[..., None]
    starts_SB, shapes = np.zeros_like(present_SB, np.int64), [usual] * len(batches)
    classes_S = length_class(lengths_SB2.max(axis=(1, 2)))
    for doublings in np.unique(classes_S).tolist():
        left, shape = np.flatnonzero(classes_S == doublings), usual.widened(doublings)
        while len(left):
            starts_SB[left], fits = _deal(lengths_SB2[left].sum(2), shape)
            for index in left:
                shapes[index] = shape
            left, shape = left[~fits], shape.larger()
    starts_SB2 = np.stack([starts_SB, starts_SB + lengths_SB2[..., 0]], 2) * present_SB[..., None]
    fields = np.stack([starts_SB2, lengths_SB2, sentences.bounds[pairs_SB2]], 1, dtype=np.int32)
    return SlotPlan(fields.reshape(len(batches), 3, -1), shapes)


def _deal(lengths_SB: Indices, shape: Shape) -> tuple[Indices, NDArray[np.bool_]]:
    """Put each pair, longest first, in the emptiest row. Returns first slots, and what fits."""
    batches = np.arange(len(lengths_SB))
    used, starts = np.zeros((len(batches), shape.rows), np.int64), np.empty_like(lengths_SB)
    for pair in np.argsort(-lengths_SB, axis=1, kind="stable").T:
        row = used.argmin(1)
        filled = used[batches, row]
        starts[batches, pair] = row * shape.width + filled
        used[batches, row] = filled + lengths_SB[batches, pair]
    return starts, used.max(1) <= shape.width


@dataclass(frozen=True)
class RowPairs:
    """One batch on the device. Only the first `size` of its pairs are real."""

    shape: Shape
    size: int
    tokens_T: Tensor
    sentence_T: Tensor
    """Each slot's sentence, or -1 if it is empty. Sentences 2i and 2i + 1 are pair i."""
    start_N: Tensor
    length_N: Tensor
    seed: Tensor | None
    compiled: bool
    """Whether a network should run its compiled form."""
    _readers: Iterator[int] = field(default_factory=count)

    @classmethod
    def unfold(
        cls,
        tokens: Tensor,
        sentences_3N: Tensor,
        shape: Shape,
        size: int,
        seed: Tensor | None = None,
        compiled: bool = False,
    ) -> Self:
        """Fill the slots from one batch's layout and the corpus's tokens, on their device."""
        start_N, length_N, source_N = sentences_3N.long()
        slot_T = torch.arange(shape.rows * shape.width, device=tokens.device)
        holds_TN = (slot_T[:, None] >= start_N) & (slot_T[:, None] < start_N + length_N)
        real_T, owner_T = holds_TN.max(1)
        tokens_T = tokens[(slot_T + (source_N - start_N)[owner_T]) * real_T] * real_T
        sentence_T = (owner_T + 1) * real_T - 1
        return cls(shape, size, tokens_T, sentence_T, start_N, length_N, seed, compiled)

    def __len__(self) -> int:
        return self.size

    def next_seed(self) -> Tensor:
        """Return a seed for dropout. Each pass of a network over the batch gets another."""
        assert self.seed is not None, "a batch that is only scored has no seed"
        return self.seed ^ (next(self._readers) << 16)
