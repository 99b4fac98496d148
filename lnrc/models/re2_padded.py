"""RE2 as its formulas read, with every sentence padded to the longest of the batch.

This is the oracle for `re2` and the baseline of the benchmark. It shares that network's parameters
and none of its arithmetic. Shapes: B pairs, L tokens, C channels.
"""

import math
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import conv1d, dropout, gelu, linear
from torch.nn.utils.rnn import pad_sequence

from lnrc.models.batches import PackedPairs
from lnrc.models.ops.layers import Affine, Convolution
from lnrc.models.re2 import Block, Network


class PaddedNetwork(nn.Module):
    """Computes what `network` computes, from the same parameters."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, pairs: PackedPairs) -> Tensor:
        """Return logits of shape (B, 2)."""
        sentences = pairs.tokens_T[: pairs.real_tokens].tensor_split(pairs.starts_2B[1:].tolist())
        tokens = [pad_sequence(list(sentences[side::2]), True, -1) for side in (0, 1)]
        masks = [(side >= 0)[..., None] for side in tokens]
        words = [self._drop(self.network.vectors[side]) for side in tokens]

        first, *later = cast(list[Block], list(self.network.blocks))
        outputs = residuals = self._block(first, words, masks)
        for index, block in enumerate(later):
            if index:
                residuals = [(residuals[side] + outputs[side]) / math.sqrt(2) for side in (0, 1)]
            inputs = [torch.cat([residuals[side], words[side]], 2) for side in (0, 1)]
            outputs = self._block(block, inputs, masks)

        v1, v2 = (outputs[side].masked_fill(~masks[side], -torch.inf).max(1)[0] for side in (0, 1))
        features = torch.cat([v1, v2, (v1 - v2).abs(), v1 * v2], 1)
        hidden = gelu(_map(self.network.head, self._drop(features)))
        return _map(self.network.logits, self._drop(hidden))

    def _block(self, block: Block, inputs: list[Tensor], masks: list[Tensor]) -> list[Tensor]:
        a, b = (self._encode(block, inputs[side], masks[side]) for side in (0, 1))
        a_keys, b_keys = (gelu(_map(block.key, self._drop(side))) for side in (a, b))
        scores = block.temperature * a_keys @ b_keys.mT
        a_aligned = scores.masked_fill(~masks[1].mT, -torch.inf).softmax(2) @ b
        b_aligned = scores.masked_fill(~masks[0], -torch.inf).softmax(1).mT @ a
        return [self._fuse(block, a, a_aligned), self._fuse(block, b, b_aligned)]

    def _encode(self, block: Block, inputs_BLC: Tensor, mask_BL1: Tensor) -> Tensor:
        hidden = inputs_BLC
        for convolution in cast(list[Convolution], list(block.encoder)):
            kernel = _weight(convolution.window).unflatten(1, (3, -1)).mT
            hidden = conv1d((hidden * mask_BL1).mT, kernel, convolution.window.bias, padding=1).mT
            hidden = self._drop(gelu(hidden))
        return torch.cat([inputs_BLC, hidden], 2)

    def _fuse(self, block: Block, own: Tensor, aligned: Tensor) -> Tensor:
        compared = [
            gelu(_map(block.plain, torch.cat([own, aligned], 2))),
            gelu(_map(block.difference, torch.cat([own, own - aligned], 2))),
            gelu(_map(block.product, torch.cat([own, own * aligned], 2))),
        ]
        return gelu(_map(block.fuse, self._drop(torch.cat(compared, 2))))

    def _drop(self, values: Tensor) -> Tensor:
        return dropout(values, self.network.drop.rate, self.training)


def _weight(layer: Affine) -> Tensor:
    return layer.gain * layer.direction / layer.direction.square().sum(1, keepdim=True).sqrt()


def _map(layer: Affine, values: Tensor) -> Tensor:
    return linear(values, _weight(layer), layer.bias)
