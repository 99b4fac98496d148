"""The scalars that a learner logs in an epoch, which reach its record and TensorBoard."""

import math
from collections import defaultdict
from statistics import fmean

from torch import Tensor


class Scalars:
    """Gathers values by name. A tensor stays on its device until the epoch has ended."""

    def __init__(self) -> None:
        self._values: defaultdict[str, list[float | Tensor]] = defaultdict(list)

    def log(self, name: str, value: float | Tensor) -> None:
        """Add a value."""
        self._values[name].append(value.detach().clone() if isinstance(value, Tensor) else value)

    def take(self) -> dict[str, float]:
        """Return each name's mean, if it is finite, and start afresh."""
        means = {name: fmean(map(float, values)) for name, values in self._values.items()}
        self._values.clear()
        return {name: mean for name, mean in means.items() if math.isfinite(mean)}
