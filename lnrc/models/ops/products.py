"""The matrix products, in which a run spends most of its time.

On a CPU they go to oneDNN, which PyTorch ships but does not use for float32. It chooses its kernels
by instruction set, where PyTorch's default library is less than half as fast on some AMD chips.
It compiles a kernel for each new shape, so rows should come in multiples of `ROW_MULTIPLE`.
Shapes: T rows, C inputs, H outputs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor

from lnrc.models.batches import ROW_MULTIPLE
from lnrc.models.ops.private import ONEDNN_TYPES, onednn_linear

# Below the first, calling oneDNN costs more than it saves. Above the second, so does copying rows.
_FEWEST_WEIGHTS = 4096
_MOST_LIVE_ROWS = 0.85


class Lookup(NamedTuple):
    """Rows that repeat: a product is made once for each row of the table, and then looked up."""

    table_UC: Tensor
    row_T: Tensor

    def rows(self) -> Tensor:
        """Return the rows in full."""
        return self.table_UC.index_select(0, self.row_T)


Part = Tensor | Lookup


def product(rows_TC: Tensor, weight_HC: Tensor, plus: Tensor | None = None) -> Tensor:
    """Return `rows @ weight.T + plus`, where `plus` is a bias or has the result's shape."""
    has_onednn = rows_TC.is_cpu and rows_TC.dtype in ONEDNN_TYPES
    if not has_onednn or weight_HC.numel() < _FEWEST_WEIGHTS:
        return rows_TC @ weight_HC.T if plus is None else torch.addmm(plus, rows_TC, weight_HC.T)
    # A weight with gaps between its rows would fall to a kernel that is 500 times slower.
    if not weight_HC.T.is_contiguous():
        weight_HC = weight_HC.contiguous()
    is_bias = plus is None or plus.dim() == 1
    result = onednn_linear(rows_TC, weight_HC, plus if is_bias else None)
    return result if plus is None or is_bias else result.add_(plus)


def affine(parts: Sequence[Part], weight_HC: Tensor, bias_H: Tensor | None = None) -> Tensor:
    """Map the concatenation of `parts` without making it, so a frozen part costs no gradient."""
    tensors = [part.table_UC if isinstance(part, Lookup) else part for part in parts]
    dtype = tensors[0].dtype
    blocks = weight_HC.to(dtype).split([tensor.shape[1] for tensor in tensors], dim=1)
    total, dense = None if bias_H is None else bias_H.to(dtype), []
    for part, block in zip(parts, blocks, strict=True):
        if isinstance(part, Lookup):
            assert total is None or total.dim() == 1, "only one part may be a lookup"
            total = _Products.apply(total, part.table_UC, block).index_select(0, part.row_T)
        else:
            dense += [part, block]
    return cast(Tensor, _Products.apply(total, *dense) if dense else total)


class _Products(torch.autograd.Function):
    """Add up the products of inputs and weights, which alternate in `factors`."""

    @staticmethod
    def forward(ctx: Any, total: Tensor | None, *factors: Tensor) -> Tensor | None:
        ctx.save_for_backward(*factors)
        for rows_TC, weight_HC in zip(factors[::2], factors[1::2], strict=True):
            total = product(rows_TC, weight_HC, total)
        return total

    @staticmethod
    def backward(ctx: Any, gradient_TH: Tensor) -> tuple[Tensor | None, ...]:
        factors, needs = ctx.saved_tensors, ctx.needs_input_grad
        live = _live_rows(gradient_TH)
        live_TH = gradient_TH if live is None else gradient_TH.index_select(0, live)
        live_HT = _transposed(live_TH)
        # Autograd sums this over the rows where the total was a bias.
        gradients = [gradient_TH if needs[0] else None]
        for rows_TC, weight_HC, needed in zip(
            factors[::2], factors[1::2], needs[1::2], strict=True
        ):
            by_rows = product(live_TH, weight_HC.T) if needed else None
            if live is not None:
                if by_rows is not None:
                    by_rows = torch.zeros_like(rows_TC).index_copy_(0, live, by_rows)
                rows_TC = rows_TC.index_select(0, live)
            gradients += [by_rows, product(live_HT, rows_TC.T)]
        return tuple(gradients)


def _transposed(values_TH: Tensor) -> Tensor:
    """Return the transpose, contiguous on a CPU as oneDNN needs. A shuffle copies quickest."""
    if not values_TH.is_cpu:
        return values_TH.T
    if values_TH.dtype != torch.float32:
        return values_TH.T.contiguous()
    channels = values_TH.reshape(1, 1, 1, -1).contiguous().permute(0, 3, 1, 2)
    return torch.channel_shuffle(channels, len(values_TH)).view(-1, len(values_TH))


def _live_rows(gradient_TH: Tensor) -> Tensor | None:
    """Find the rows with a gradient, where a method has left out enough pairs to skip the rest.

    Only on a CPU: any other device would have to stop for the count to be read.
    """
    if not gradient_TH.is_cpu:
        return None
    dead_T = torch.linalg.vector_norm(gradient_TH, dim=1) == 0
    count = (len(dead_T) - int(dead_T.sum())) // ROW_MULTIPLE * ROW_MULTIPLE + ROW_MULTIPLE
    return dead_T.argsort(stable=True)[:count] if count < _MOST_LIVE_ROWS * len(dead_T) else None
