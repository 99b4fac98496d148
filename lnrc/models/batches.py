"""Batches without padding: all the tokens of all the pairs, end to end.

Every index is worked out here, on the host, so a network never reads a value back from its device.
Shapes: B pairs, T tokens, U distinct words, S slots of the padded groups.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lnrc.text.sentences import EMPTY, Sentences, length_class
from lnrc.utils.arrays import Indices

ROW_MULTIPLE = 64
"""Tokens and words are filled up to a multiple of this, so that products come in few shapes."""

# More groups waste fewer slots, but each costs a dozen small kernels.
_GROUP_SHARES = (0.0, 0.35, 0.65, 0.85, 0.95, 1.0)


class Group(NamedTuple):
    """Pairs of like length. Their first sentences fill `pairs * left` slots, then the second."""

    pairs: int
    left: int
    right: int


@dataclass(frozen=True)
class PackedPairs:
    """The first and the second sentence of pair 0, then those of pair 1, and so on.

    After the `real_tokens` come a few fillers, which belong to no sentence.
    """

    tokens_T: Tensor
    real_tokens: int
    words_U: Tensor
    word_T: Tensor
    """Each token's place among the batch's distinct words."""
    starts_2B: Tensor
    sentence_T: Tensor
    """Each token's sentence, from 0. Fillers have the number 2B."""
    groups: tuple[Group, ...]
    token_S: Tensor
    """The token in each slot. A padding slot repeats the last token of its sentence."""
    padding_S: Tensor
    slot_T: Tensor
    """Each token's slot. Fillers share the last, which is in no group."""

    def __len__(self) -> int:
        return len(self.starts_2B) // 2

    def padded(self) -> tuple[Tensor, Tensor]:
        """Return word numbers of shape (B, 2, longest sentence), and which of them are real."""
        longest = max(max(group.left, group.right) for group in self.groups)
        ends_2B = torch.nn.functional.pad(self.starts_2B[1:], (0, 1), value=self.real_tokens)
        places = self.starts_2B[:, None] + torch.arange(longest, device=ends_2B.device)
        real = places < ends_2B[:, None]
        tokens = self.tokens_T[places * real] * real
        return tokens.view(len(self), 2, -1), real.view(len(self), 2, -1)


def pack(sentences: Sentences, pairs_B2: Indices, device: torch.device) -> PackedPairs:
    """Lay out pairs, given as the numbers of their two sentences."""
    chosen = sentences.take(pairs_B2.ravel())
    starts, lengths = chosen.bounds[:-1], np.diff(chosen.bounds)
    groups, token_S, padding_S = _group(starts.reshape(-1, 2), lengths.reshape(-1, 2))
    tokens_T = filled(chosen.tokens, EMPTY)
    words_U, word_T = np.unique(tokens_T, return_inverse=True)
    slot_T = np.full(len(tokens_T), len(token_S) - 1)
    slot_T[token_S[~padding_S]] = np.flatnonzero(~padding_S)

    def send(array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(device, non_blocking=True)

    return PackedPairs(
        tokens_T=send(tokens_T),
        real_tokens=len(chosen.tokens),
        words_U=send(filled(words_U, EMPTY)),
        word_T=send(word_T),
        starts_2B=send(starts),
        sentence_T=send(filled(np.repeat(np.arange(len(lengths)), lengths), len(lengths))),
        groups=groups,
        token_S=send(token_S),
        padding_S=send(padding_S),
        slot_T=send(slot_T),
    )


def filled(array: NDArray[Any], filler: int) -> NDArray[Any]:
    """Lengthen an array to a multiple of `ROW_MULTIPLE`."""
    return np.pad(array, (0, -len(array) % ROW_MULTIPLE), constant_values=filler)


def _group(
    starts_B2: Indices, lengths_B2: Indices
) -> tuple[tuple[Group, ...], Indices, NDArray[np.bool_]]:
    by_length = np.argsort(lengths_B2.max(axis=1), kind="stable")
    longer = np.flatnonzero(np.diff(length_class(lengths_B2[by_length].max(axis=1)))) + 1
    cuts = sorted({round(share * len(by_length)) for share in _GROUP_SHARES} | {*longer.tolist()})
    groups, tokens, padding = [], [], []
    for first, last in pairwise(cuts):
        members = by_length[first:last]
        widths = lengths_B2[members].max(axis=0).tolist()
        groups.append(Group(len(members), *widths))
        for side, width in enumerate(widths):
            position, length = np.arange(width), lengths_B2[members, side, None]
            tokens.append(starts_B2[members, side, None] + np.minimum(position, length - 1))
            padding.append(position >= length)
    tokens.append(np.array([0]))
    padding.append(np.array([True]))
    return tuple(groups), np.concatenate(tokens, axis=None), np.concatenate(padding, axis=None)
