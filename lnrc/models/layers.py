"""Layers for tokens laid end to end. Shapes: T tokens, and C or H channels."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from lnrc.data.batches import PackedPairs


class Affine(nn.Module):
    """A weight-normalised affine map with He's initialisation."""

    def __init__(self, inputs: int, outputs: int, variance: float = 2.0) -> None:
        super().__init__()
        direction = torch.randn(outputs, inputs) * math.sqrt(variance / inputs)
        self.direction = nn.Parameter(direction)
        self.gain = nn.Parameter(direction.norm(dim=1, keepdim=True))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def weight(self) -> Tensor:
        """Scale each output's direction to the length of its gain."""
        return torch._weight_norm(self.direction, self.gain)

    def forward(self, *parts: Tensor) -> Tensor:
        """Map the concatenation of `parts`."""
        return affine(parts, self.weight(), self.bias)


def affine(parts: tuple[Tensor, ...], weight: Tensor, bias: Tensor) -> Tensor:
    """Map the concatenation of `parts` without making it, so a frozen part costs no gradient."""
    blocks = weight.split([part.shape[1] for part in parts], dim=1)
    result = torch.addmm(bias, parts[0], blocks[0].T)
    for part, block in zip(parts[1:], blocks[1:], strict=True):
        result.addmm_(part, block.T)
    return result


class Dropout(nn.Module):
    """Dropout that spends 16 random bits on each unit, since PyTorch's own is slow on a CPU."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        """Zero units independently while training, and scale up the rest."""
        if not self.training or self.rate == 0:
            return values
        if values.device.type != "cpu":
            return nn.functional.dropout(values, self.rate)
        dropped = min(round(self.rate * 2**16), 2**16 - 1)
        words = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.int16)[: values.numel()].view(values.shape)
        mask = draws.ge_(dropped - 2**15).to(values.dtype).mul_(2**16 / (2**16 - dropped))
        return values * mask


class Convolution(nn.Module):
    """A convolution of width 3 that sees zeros beyond each end of a sentence.

    The weight's columns are those for the previous token, then the token itself, then the next.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.window = Affine(3 * inputs, outputs)

    def forward(self, values_TC: Tensor, pairs: PackedPairs) -> Tensor:
        """Multiply each token by all three taps at once, then pass two on to its neighbours."""
        taps = torch.cat(self.window.weight().chunk(3, dim=1))
        joined = (pairs.position_T[1:, None] > 0).to(values_TC.dtype)
        total: Tensor = _SumTaps.apply(values_TC @ taps.T, joined)
        return total.add_(self.window.bias)


class _SumTaps(torch.autograd.Function):
    """`joined[t]` is 1 where tokens t and t + 1 are of one sentence.

    Autograd would fill a tensor of the whole input's size with zeros for each of the three slices.
    """

    @staticmethod
    def forward(ctx: Any, taps: Tensor, joined: Tensor) -> Tensor:
        ctx.save_for_backward(joined)
        to_next, to_self, to_previous = taps.chunk(3, dim=1)
        total = to_self.clone()
        total[1:].addcmul_(to_next[:-1], joined)
        total[:-1].addcmul_(to_previous[1:], joined)
        return total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (joined,) = ctx.saved_tensors
        taps = gradient.new_empty(len(gradient), 3 * gradient.shape[1])
        to_next, to_self, to_previous = taps.chunk(3, dim=1)
        to_self.copy_(gradient)
        torch.mul(gradient[1:], joined, out=to_next[:-1])
        torch.mul(gradient[:-1], joined, out=to_previous[1:])
        to_next[-1].zero_()
        to_previous[0].zero_()
        return taps, None


def max_pool(values_TH: Tensor, pairs: PackedPairs) -> Tensor:
    """Take each sentence's maximum, as a tensor of shape (pairs, 2, H)."""
    tokens = torch.arange(len(values_TH), device=values_TH.device)
    pooled = nn.functional.embedding_bag(tokens, values_TH, pairs.starts_2B, mode="max")
    return pooled.view(len(pairs), 2, -1)
