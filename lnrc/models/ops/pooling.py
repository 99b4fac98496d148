"""RE2's last map and its pooling, as one step.

Each sentence passes a gradient to one token for each unit, so all but a twelfth of the map's
gradient is zero on QQP. The way back visits only what is not.
Shapes: T tokens, N sentences, C inputs, H units.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, gelu

from lnrc.models.batches import PackedPairs
from lnrc.models.ops.layers import Affine
from lnrc.models.ops.products import affine


def map_and_pool(layer: Affine, parts: tuple[Tensor, ...], pairs: PackedPairs) -> Tensor:
    """Take each sentence's maximum of φ(layer(parts)), as a tensor of shape (pairs, 2, H)."""
    dtype = parts[0].dtype
    pooled_NH = _MapAndPool.apply(pairs, layer.weight().to(dtype), layer.bias.to(dtype), *parts)
    result: Tensor = pooled_NH.view(len(pairs), 2, -1)
    return result


class _MapAndPool(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, pairs: PackedPairs, weight_HC: Tensor, bias_H: Tensor, *parts: Tensor
    ) -> Tensor:
        mapped_TH = affine(parts, weight_HC, bias_H)
        active_TH = gelu(mapped_TH)
        pooled_NH = _maxima(active_TH, pairs)
        ctx.pairs = pairs
        ctx.save_for_backward(mapped_TH, active_TH, pooled_NH, weight_HC, *parts)
        return pooled_NH[:-1]

    @staticmethod
    def backward(ctx: Any, gradient_NH: Tensor) -> tuple[Tensor | None, ...]:
        mapped_TH, active_TH, pooled_NH, weight_HC, *parts = ctx.saved_tensors
        token_NH = _winners(active_TH, pooled_NH, ctx.pairs)
        gradient_NH = torch.ops.aten.gelu_backward(gradient_NH, mapped_TH.gather(0, token_NH))

        token_HN, gradient_HN = token_NH.T.contiguous(), gradient_NH.T.contiguous()
        by_weight = [
            embedding_bag(token_HN, part, mode="sum", per_sample_weights=gradient_HN)
            for part in parts
        ]
        # Sentences are in order already, so sorting each one's winners sorts them all.
        token_NH, unit_NH = token_NH.sort(1)
        tokens = torch.arange(len(mapped_TH), device=mapped_TH.device)
        starts_T = torch.searchsorted(token_NH.flatten(), tokens)
        units, shares = unit_NH.flatten(), gradient_NH.gather(1, unit_NH).flatten()
        blocks = weight_HC.split([part.shape[1] for part in parts], dim=1)
        by_parts = [
            embedding_bag(units, each.contiguous(), starts_T, mode="sum", per_sample_weights=shares)
            for each in blocks
        ]
        return None, torch.cat(by_weight, 1), gradient_NH.sum(0), *by_parts


def _maxima(values_TH: Tensor, pairs: PackedPairs) -> Tensor:
    """Reduce each sentence to a row, and the fillers to a last one."""
    rows = values_TH.new_zeros(2 * len(pairs) + 1, values_TH.shape[1])
    sentence_TH = pairs.sentence_T[:, None].expand_as(values_TH)
    return rows.scatter_reduce_(0, sentence_TH, values_TH, "amax", include_self=False)


def _winners(values_TH: Tensor, maxima_NH: Tensor, pairs: PackedPairs) -> Tensor:
    """Find the last token that reaches each maximum."""
    reached_TH = maxima_NH.index_select(0, pairs.sentence_T).eq_(values_TH).float()
    tokens_T1 = torch.arange(len(values_TH), dtype=torch.float32, device=values_TH.device)[:, None]
    return _maxima(reached_TH.mul_(tokens_T1), pairs)[:-1].long()
