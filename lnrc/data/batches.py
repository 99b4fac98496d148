"""Batches without padding: all the tokens of all the pairs, end to end.

Every index is worked out here, on the host, so a network never reads a value back from its device.
Shapes: B pairs, T tokens, S slots of the padded groups.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lnrc.data.sentences import Indices, Sentences

# More groups waste fewer slots, but each costs a dozen small kernels.
_GROUP_SHARES = (0.0, 0.35, 0.65, 0.85, 0.95, 1.0)


class Group(NamedTuple):
    """Pairs of like length. Their first sentences fill `pairs * left` slots, then the second."""

    pairs: int
    left: int
    right: int


@dataclass(frozen=True)
class PackedPairs:
    """The first and the second sentence of pair 0, then those of pair 1, and so on."""

    tokens_T: Tensor
    starts_2B: Tensor
    position_T: Tensor
    """How many tokens of the same sentence come before each token."""
    groups: tuple[Group, ...]
    token_S: Tensor
    """The token in each slot. A padding slot repeats the last token of its sentence."""
    padding_S: Tensor
    slot_T: Tensor

    def __len__(self) -> int:
        return len(self.starts_2B) // 2


def pack(sentences: Sentences, pairs_B2: Indices, device: torch.device) -> PackedPairs:
    """Lay out pairs, given as the numbers of their two sentences."""
    chosen = sentences.take(pairs_B2.ravel())
    starts, lengths = chosen.bounds[:-1], np.diff(chosen.bounds)
    groups, token_S, padding_S = _group(starts.reshape(-1, 2), lengths.reshape(-1, 2))
    slot_T = np.empty(len(chosen.tokens), np.int64)
    slot_T[token_S[~padding_S]] = np.flatnonzero(~padding_S)

    def send(array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(device, non_blocking=True)

    return PackedPairs(
        tokens_T=send(chosen.tokens),
        starts_2B=send(starts),
        position_T=send(np.arange(len(chosen.tokens)) - np.repeat(starts, lengths)),
        groups=groups,
        token_S=send(token_S),
        padding_S=send(padding_S),
        slot_T=send(slot_T),
    )


def _group(
    starts_B2: Indices, lengths_B2: Indices
) -> tuple[tuple[Group, ...], Indices, NDArray[np.bool_]]:
    by_length = np.argsort(lengths_B2.max(axis=1), kind="stable")
    cuts = sorted({round(share * len(by_length)) for share in _GROUP_SHARES})
    groups, tokens, padding = [], [], []
    for first, last in pairwise(cuts):
        members = by_length[first:last]
        widths = lengths_B2[members].max(axis=0).tolist()
        groups.append(Group(len(members), *widths))
        for side, width in enumerate(widths):
            position, length = np.arange(width), lengths_B2[members, side, None]
            tokens.append(starts_B2[members, side, None] + np.minimum(position, length - 1))
            padding.append(position >= length)
    return tuple(groups), np.concatenate(tokens, axis=None), np.concatenate(padding, axis=None)
