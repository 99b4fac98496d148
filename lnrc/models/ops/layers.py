"""Layers for tokens laid end to end. Shapes: T tokens, and C or H channels."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lnrc.models.batches import PackedPairs
from lnrc.models.ops.private import weight_norm
from lnrc.models.ops.products import Part, affine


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
        return weight_norm(self.direction, self.gain)

    def forward(self, *parts: Part) -> Tensor:
        """Map the concatenation of `parts`."""
        return affine(parts, self.weight(), self.bias)


class Dropout(nn.Module):
    """Dropout with a quicker source of masks than PyTorch has on a CPU."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        """Zero units independently while training, and scale up the rest."""
        if not self.training or self.rate == 0:
            return values
        if not values.is_cpu:
            return nn.functional.dropout(values, self.rate)
        mask = _draw_mask(values.numel(), self.rate).view(values.shape).to(values.dtype)
        result: Tensor = _Mask.apply(values, mask, 1 / (1 - self.rate))
        return result


def _draw_mask(units: int, rate: float) -> Tensor:
    """Draw a dropout mask, seeded from PyTorch's generator.

    A random byte for each unit rounds the rate down to 256ths. A Poisson number of hits on random
    units makes up the rest, which leaves the units independent and the rate exact.
    """
    random = np.random.RandomState(source := np.random.SFC64(int(torch.randint(2**62, ()))))
    level = math.floor(rate * 256)
    kept = source.random_raw(-(-units // 8)).view(np.uint8)[:units] >= level
    hits = random.poisson(units * math.log((1 - level / 256) / (1 - rate)))
    kept[random.randint(units, size=hits)] = False
    return torch.from_numpy(kept.view(np.uint8))


class _Mask(torch.autograd.Function):
    """Mask and scale in one pass over the memory."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, mask: Tensor, scale: float) -> Tensor:
        ctx.mask, ctx.scale = mask, scale
        out = None if ctx.needs_input_grad[0] else mask
        return torch.addcmul(values.new_zeros(()), values, mask, value=scale, out=out)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        by_values = torch.addcmul(gradient.new_zeros(()), gradient, ctx.mask, value=ctx.scale)
        return by_values, None, None


class Convolution(nn.Module):
    """A convolution of width 3 that sees zeros beyond each end of a sentence.

    The weight's columns are those for the previous token, then the token itself, then the next.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.window = Affine(3 * inputs, outputs)

    def forward(self, parts: tuple[Part, ...], pairs: PackedPairs) -> Tensor:
        """Multiply each token by all three taps at once, then pass two on to its neighbours."""
        taps = torch.cat(self.window.weight().chunk(3, dim=1))
        products = affine(parts, taps)
        joined = (pairs.sentence_T.diff() == 0)[:, None].to(products.dtype)
        total: Tensor = _SumTaps.apply(products, joined, self.window.bias.to(products.dtype))
        return total


class _SumTaps(torch.autograd.Function):
    """Add a convolution's three taps. `joined[t]` is 1 where t and t + 1 share a sentence.

    Autograd would fill a tensor of the whole input's size with zeros for each of the three slices.
    """

    @staticmethod
    def forward(ctx: Any, taps: Tensor, joined: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(joined)
        to_next, to_self, to_previous = taps.chunk(3, dim=1)
        total = to_self + bias
        total[1:].addcmul_(to_next[:-1], joined)
        total[:-1].addcmul_(to_previous[1:], joined)
        return total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, Tensor]:
        (joined,) = ctx.saved_tensors
        taps = gradient.new_empty(len(gradient), 3 * gradient.shape[1])
        to_next, to_self, to_previous = taps.chunk(3, dim=1)
        to_self.copy_(gradient)
        torch.mul(gradient[1:], joined, out=to_next[:-1])
        torch.mul(gradient[:-1], joined, out=to_previous[1:])
        to_next[-1].zero_()
        to_previous[0].zero_()
        return taps, None, gradient
