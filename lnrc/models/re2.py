"""RE2 (Yang et al. 2019) on tokens laid end to end.

`re2_static` runs the same parameters in fixed shapes, for a batch of `RowPairs`.
`re2_padded` states the network plainly, and tests hold both to it. Here the join
a = [x; h] is never made: it stays a tuple of parts, so the frozen x costs no gradient.
Shapes: B pairs, T tokens, H hidden units, C input channels.
"""

import math
from typing import Annotated, cast

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import gelu

from lnrc.config.settings import Count, at_most
from lnrc.models.base import Model
from lnrc.models.batches import PackedPairs
from lnrc.models.fixed_shapes import RowPairs
from lnrc.models.ops.attention import align
from lnrc.models.ops.layers import Affine, Convolution, Dropout
from lnrc.models.ops.pooling import map_and_pool
from lnrc.models.ops.products import Lookup, Part, affine
from lnrc.models.re2_static import Sizes, Slots, compiled_logits, logits

Parts = tuple[Part, ...]


class RE2(Model):
    """RE2's hyperparameters, with the defaults of the curriculum paper."""

    name = "re2"
    has_fixed_shapes = True

    hidden: Annotated[Count, at_most(4096)] = 150
    blocks: Annotated[Count, at_most(64)] = 1
    convolutions: Annotated[Count, at_most(64)] = 2
    dropout: float = Field(0.2, ge=0, lt=1)

    def build(self, vectors: Tensor) -> "Network":
        """Make a fresh network."""
        return Network(self, vectors)


class Network(nn.Module):
    """Embed, run the blocks, pool and predict."""

    vectors: Tensor

    def __init__(self, model: RE2, vectors: Tensor) -> None:
        super().__init__()
        self.model = model
        self.register_buffer("vectors", vectors, persistent=False)
        self.drop = Dropout(model.dropout)
        self.blocks = nn.ModuleList(
            Block(model, vectors.shape[1] + (model.hidden if index else 0))
            for index in range(model.blocks)
        )
        self.head = Affine(4 * model.hidden, model.hidden)
        self.logits = Affine(model.hidden, 2, variance=1.0)

    def forward(self, pairs: PackedPairs | RowPairs) -> Tensor:
        """Return logits of shape (B, 2)."""
        if isinstance(pairs, RowPairs):
            return self._in_fixed_shapes(pairs)
        return self.classify(self.encode(pairs))

    def encode(self, pairs: PackedPairs) -> Tensor:
        """Return each pair's hidden state, of shape (B, 4H): its pooled sides, compared."""
        if isinstance(pairs, RowPairs):
            raise TypeError("A step that calls `encode` cannot be replayed. Drop `replayable`.")
        words_TC = self._embed(pairs)
        *earlier, last = cast(list[Block], list(self.blocks))
        residual: tuple[Tensor, ...] = ()
        for block in earlier:
            output_TH = gelu(block.fuse(*block((*residual, words_TC), pairs)))
            residual = ((residual[0] + output_TH) / math.sqrt(2) if residual else output_TH,)
        compared = last((*residual, words_TC), pairs)
        left_BH, right_BH = map_and_pool(last.fuse, compared, pairs).unbind(1)
        return torch.cat([left_BH, right_BH, (left_BH - right_BH).abs(), left_BH * right_BH], 1)

    def classify(self, features: Tensor) -> Tensor:
        """Return the logits of hidden states."""
        logits_B2: Tensor = self.logits(self.drop(gelu(self.head(self.drop(features)))))
        return logits_B2

    def _in_fixed_shapes(self, pairs: RowPairs) -> Tensor:
        model, shape, device = self.model, pairs.shape, self.vectors.device
        sizes = Sizes(model.blocks, model.convolutions, model.hidden, shape.width, shape.longest)
        # Frozen and trained networks are then scored by one compilation.
        weights = {
            name: weight if torch.is_grad_enabled() else weight.detach()
            for name, weight in self.named_parameters()
        }
        words_TC = self._vectors(pairs.tokens_T)
        slots = Slots(words_TC, pairs.sentence_T, pairs.start_N, pairs.length_N)
        rate = torch.full((), self.drop.rate, device=device)
        seed = pairs.next_seed() if self.training else None
        function = compiled_logits() if pairs.compiled else logits
        with torch.autocast(device.type, enabled=False):
            return function(weights, slots, sizes, rate, seed)[: len(pairs)]

    def _embed(self, pairs: PackedPairs) -> Part:
        """Look up the word vectors. With no dropout each word stays one row, multiplied once."""
        words_TC = Lookup(self._vectors(pairs.words_U), pairs.word_T)
        return self.drop(words_TC.rows()) if self.training and self.drop.rate else words_TC

    def _vectors(self, words: Tensor) -> Tensor:
        """Return some words' vectors, in autocast's type."""
        rows, device = self.vectors.index_select(0, words), self.vectors.device.type
        if torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device):
            return rows.to(torch.get_autocast_dtype(device))
        return rows


class Block(nn.Module):
    """Encode each sentence, align it with the other, and compare. The network applies `fuse`."""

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

    def forward(self, inputs: Parts, pairs: PackedPairs) -> tuple[Tensor, ...]:
        """Map the parts of each token's input to the parts that `fuse` reads."""
        encoded = inputs
        for convolution in self.encoder:
            encoded = (self.drop(gelu(convolution(encoded, pairs))),)
        own = (*inputs, *encoded)
        keys_TH = gelu(self.key(*map(self.drop, own)))
        values = tuple(part.rows() if isinstance(part, Lookup) else part for part in own)
        aligned = align(keys_TH, self.temperature, values, pairs)
        products = tuple(a * b for a, b in zip(values, aligned, strict=True))
        compared = self._compare(own, aligned), self.product(*own, *products)
        return tuple(self.drop(gelu(part)) for part in compared)

    def _compare(self, own: Parts, aligned: Parts) -> Tensor:
        # U·a + V·(a - a') = (U + V)·a - V·a', so the first two maps are one map of [a; a'].
        on_own, on_difference = self.difference.weight().chunk(2, dim=1)
        folded = torch.cat([on_own + on_difference, -on_difference], 1)
        weight = torch.cat([self.plain.weight(), folded])
        bias = torch.cat([self.plain.bias, self.difference.bias])
        return affine((*own, *aligned), weight, bias)
