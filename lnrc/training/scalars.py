"""The scalars that a learner logs in an epoch, which reach its record and TensorBoard."""

import math

import torch
from torch import Tensor


class Scalars:
    """Sums and counts values in place on a device, so that a replayed step logs them too."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._sums_and_counts: dict[str, Tensor] = {}

    def log(self, name: str, value: float | Tensor) -> None:
        """Add a value."""
        if name not in self._sums_and_counts:
            self._sums_and_counts[name] = torch.zeros(2, dtype=torch.float64, device=self._device)
        total, count = self._sums_and_counts[name]
        total += value.detach().reshape(()) if isinstance(value, Tensor) else float(value)
        count += 1

    def take(self) -> dict[str, float]:
        """Return each name's mean, if it is finite, and start afresh."""
        means = {name: float(each[0] / each[1]) for name, each in self._sums_and_counts.items()}
        for each in self._sums_and_counts.values():
            each.zero_()
        return {name: mean for name, mean in means.items() if math.isfinite(mean)}
