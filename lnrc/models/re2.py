"""RE2 (Yang et al. 2019) on tokens laid end to end.

`re2_padded` states the same network plainly, and tests hold this one to it. Here the join
a = [x; h] is never made: it stays a tuple of parts, so the frozen x costs no gradient.
Shapes: B pairs, T tokens, H hidden units, C input channels.
"""

import math
from typing import ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import gelu

from lnrc.data.batches import PackedPairs
from lnrc.models.attention import align
from lnrc.models.base import Model
from lnrc.models.layers import Affine, Convolution, Dropout, affine, max_pool
from lnrc.settings import Count

Parts = tuple[Tensor, ...]


class RE2(Model):
    """The defaults are those of the curriculum paper."""

    name: ClassVar[str] = "re2"

    hidden: Count = 150
    blocks: Count = 1
    convolutions: Count = 2
    dropout: float = Field(0.2, ge=0, lt=1)

    def build(self, vectors: Tensor) -> "Network":
        """Make a fresh network."""
        return Network(self, vectors)


class Network(nn.Module):
    """Embed, run the blocks, pool and predict."""

    vectors: Tensor

    def __init__(self, model: RE2, vectors: Tensor) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors, persistent=False)
        self.drop = Dropout(model.dropout)
        self.blocks = nn.ModuleList(
            Block(model, vectors.shape[1] + (model.hidden if index else 0))
            for index in range(model.blocks)
        )
        self.head = Affine(4 * model.hidden, model.hidden)
        self.logits = Affine(model.hidden, 2, variance=1.0)

    def forward(self, pairs: PackedPairs) -> Tensor:
        """Return logits of shape (B, 2)."""
        words_TC = self.drop(self.vectors.index_select(0, pairs.tokens_T))
        first, *later = self.blocks
        output_TH = residual_TH = first((words_TC,), pairs)
        for index, block in enumerate(later):
            if index:
                residual_TH = (residual_TH + output_TH) / math.sqrt(2)
            output_TH = block((residual_TH, words_TC), pairs)
        left_BH, right_BH = max_pool(output_TH, pairs).unbind(1)
        features = torch.cat([left_BH, right_BH, (left_BH - right_BH).abs(), left_BH * right_BH], 1)
        logits_B2: Tensor = self.logits(self.drop(gelu(self.head(self.drop(features)))))
        return logits_B2


class Block(nn.Module):
    """Encode each sentence, align it with the other, compare and fuse."""

    def __init__(self, model: RE2, inputs: int) -> None:
        super().__init__()
        hidden, joined = model.hidden, inputs + model.hidden
        self.drop = Dropout(model.dropout)
        self.encoder = nn.ModuleList(
            Convolution(hidden if index else inputs, hidden) for index in range(model.convolutions)
        )
        self.key = Affine(joined, hidden)
        self.temperature = nn.Parameter(torch.tensor(hidden**-0.5))
        self.plain = Affine(2 * joined, hidden)
        self.difference = Affine(2 * joined, hidden)
        self.product = Affine(2 * joined, hidden)
        self.fuse = Affine(3 * hidden, hidden)

    def forward(self, inputs: Parts, pairs: PackedPairs) -> Tensor:
        """Map the parts of each token's input to its H outputs."""
        encoded = inputs[0] if len(inputs) == 1 else torch.cat(inputs, 1)
        for convolution in self.encoder:
            encoded = self.drop(gelu(convolution(encoded, pairs)))
        own = (*inputs, encoded)
        keys_TH = gelu(self.key(*map(self.drop, own)))
        aligned = align(keys_TH, self.temperature, own, pairs)
        return gelu(self.fuse(*(self.drop(gelu(part)) for part in self._compare(own, aligned))))

    def _compare(self, own: Parts, aligned: Parts) -> Parts:
        # U·a + V·(a - a') = (U + V)·a - V·a', so the first two maps are one map of [a; a'].
        on_own, on_difference = self.difference.weight().chunk(2, dim=1)
        folded = torch.cat([on_own + on_difference, -on_difference], 1)
        weight = torch.cat([self.plain.weight(), folded])
        bias = torch.cat([self.plain.bias, self.difference.bias])
        products = (a * b for a, b in zip(own, aligned, strict=True))
        return affine((*own, *aligned), weight, bias), self.product(*own, *products)
