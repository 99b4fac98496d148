"""Dropout from a hash of a seed and each unit's place.

It has no generator, so its masks are the same in a replayed graph, after a resume, and beside other
runs. The rate and the seed are tensors, so new values compile nothing.
"""

import torch
from torch import Tensor

# The golden ratio and MurmurHash3's two multipliers, as signed 32-bit numbers.
_SPREAD, _FIRST, _SECOND = -1640531527, -2048144789, -1028477387
_LEVELS = 2**24


class HashedDropout:
    """Draws another mask at each call. Without a seed it does nothing."""

    def __init__(self, rate: Tensor, seed: Tensor | None) -> None:
        self._rate, self._seed, self._calls = rate, seed, 0

    def __call__(self, values: Tensor) -> Tensor:
        """Zero units independently, and scale up the rest."""
        if self._seed is None:
            return values
        self._calls += 1
        key = _mix(self._seed + self._calls)
        places = torch.arange(values.numel(), dtype=torch.int32, device=values.device)
        bits = _mix((places ^ key) * _SPREAD + _mix(key)).view(values.shape)
        kept = (bits & (_LEVELS - 1)) >= self._rate * _LEVELS
        return (values * kept / (1 - self._rate)).to(values.dtype)


def _mix(bits: Tensor) -> Tensor:
    """Apply MurmurHash3's finaliser. The masks undo the sign that an int32's shift drags in."""
    bits = (bits ^ ((bits >> 16) & 0xFFFF)) * _FIRST
    bits = (bits ^ ((bits >> 13) & 0x7FFFF)) * _SECOND
    return bits ^ ((bits >> 16) & 0xFFFF)
