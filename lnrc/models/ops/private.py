"""Every use of PyTorch's private operators. Where one is missing, only speed is lost."""

from contextlib import suppress
from typing import cast

import torch
from torch import Tensor

ONEDNN_TYPES: set[torch.dtype] = set()
"""The types in which `onednn_linear` works on this processor."""
with suppress(AttributeError):
    _LINEAR = torch.ops.mkldnn._linear_pointwise
    if torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability():
        ONEDNN_TYPES.add(torch.float32)
        if torch.ops.mkldnn._is_mkldnn_bf16_supported():
            ONEDNN_TYPES.add(torch.bfloat16)


def onednn_linear(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Return `rows @ weight.T + bias`, computed by oneDNN."""
    return cast(Tensor, _LINEAR(rows, weight, bias, "none", [], ""))


def weight_norm(direction: Tensor, gain: Tensor) -> Tensor:
    """Scale each row of `direction` to the length in `gain`."""
    if hasattr(torch, "_weight_norm"):
        return torch._weight_norm(direction, gain)
    return cast(Tensor, direction * (gain / direction.norm(dim=1, keepdim=True)))
