"""Attention between the two sentences of each pair: the only step that sees padding.

Tokens are copied into groups of pairs of like length, attended there, and copied back.
Shapes: T tokens, S slots, H key channels, C value channels.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from lnrc.models.batches import PackedPairs


def align(
    keys_TH: Tensor, temperature: Tensor, values: tuple[Tensor, ...], pairs: PackedPairs
) -> tuple[Tensor, ...]:
    """For each token, average each of `values` over the other sentence, by attention."""
    if keys_TH.dtype == torch.bfloat16 and keys_TH.is_cpu:
        # In bfloat16, each new shape of these small products would compile a kernel.
        with torch.autocast("cpu", enabled=False):
            exact = align(keys_TH.float(), temperature, tuple(v.float() for v in values), pairs)
        return tuple(part.bfloat16() for part in exact)
    keys_SH: Tensor = _ToSlots.apply(keys_TH, pairs)
    bias_S = torch.zeros_like(pairs.padding_S, dtype=keys_TH.dtype)
    bias_S.masked_fill_(pairs.padding_S, -torch.inf)
    weights = []
    for (left, right), (left_bias, right_bias) in zip(
        _sides(keys_SH, pairs), _sides(bias_S[:, None], pairs), strict=True
    ):
        scores = left @ right.mT * temperature
        for masked in (scores + right_bias.mT, (scores + left_bias).mT):
            weights.append(masked.softmax(2, dtype=keys_TH.dtype))
    return tuple(_Average.apply(part, pairs, *weights) for part in values)


def _sides(values_SC: Tensor, pairs: PackedPairs) -> Iterator[tuple[Tensor, Tensor]]:
    """View each group's slots as its first and its second sentences."""
    sizes = [group.pairs * width for group in pairs.groups for width in (group.left, group.right)]
    parts = iter(values_SC.split([*sizes, 1]))
    for count, left, right in pairs.groups:
        yield next(parts).view(count, left, -1), next(parts).view(count, right, -1)


class _ToSlots(torch.autograd.Function):
    """Copy tokens to slots. Padding gets no gradient, so the way back is a copy, not a sum."""

    @staticmethod
    def forward(ctx: Any, values_TC: Tensor, pairs: PackedPairs) -> Tensor:
        ctx.pairs = pairs
        return values_TC.index_select(0, pairs.token_S)

    @staticmethod
    def backward(ctx: Any, gradient_SC: Tensor) -> tuple[Tensor, None]:
        return gradient_SC.index_select(0, ctx.pairs.slot_T), None


class _Average(torch.autograd.Function):
    """Apply each group's two weight matrices, writing into one tensor instead of joining many."""

    @staticmethod
    def forward(ctx: Any, values_TC: Tensor, pairs: PackedPairs, *weights: Tensor) -> Tensor:
        values_SC = values_TC.index_select(0, pairs.token_S)
        ctx.pairs = pairs
        ctx.save_for_backward(values_SC, *weights)
        result_SC = _slots_like(values_SC)
        for weight, (result, values) in zip(
            weights, _opposite(result_SC, values_SC, pairs), strict=True
        ):
            torch.bmm(weight, values, out=result)
        return result_SC.index_select(0, pairs.slot_T)

    @staticmethod
    def backward(ctx: Any, gradient_TC: Tensor) -> tuple[Tensor | None, ...]:
        pairs: PackedPairs = ctx.pairs
        values_SC, *weights = ctx.saved_tensors
        gradient_SC = gradient_TC.index_select(0, pairs.token_S)
        gradient_SC.mul_((~pairs.padding_S).to(gradient_SC.dtype)[:, None])
        by_weights = [own @ other.mT for own, other in _opposite(gradient_SC, values_SC, pairs)]
        if not ctx.needs_input_grad[0]:
            return None, None, *by_weights
        by_values_SC = _slots_like(values_SC)
        for weight, (gradient, result) in zip(
            weights, _opposite(gradient_SC, by_values_SC, pairs), strict=True
        ):
            torch.bmm(weight.mT, gradient, out=result)
        return by_values_SC.index_select(0, pairs.slot_T), None, *by_weights


def _slots_like(values_SC: Tensor) -> Tensor:
    """Allocate a result. Only the last slot, that of the filler tokens, needs to be zeroed."""
    slots_SC = torch.empty_like(values_SC)
    slots_SC[-1].zero_()
    return slots_SC


def _opposite(
    own_SC: Tensor, other_SC: Tensor, pairs: PackedPairs
) -> Iterator[tuple[Tensor, Tensor]]:
    """Match each side of `own_SC` with the other side of `other_SC`."""
    for own, other in zip(_sides(own_SC, pairs), _sides(other_SC, pairs), strict=True):
        yield own[0], other[1]
        yield own[1], other[0]
