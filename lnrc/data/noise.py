"""Label flips."""

import numpy as np
from numpy.typing import NDArray

from lnrc.keys import shuffled


def flip(labels: NDArray[np.int8], rate: float, seed: int, split: str) -> NDArray[np.int8]:
    """Flip exactly round(rate * n) labels. A higher rate flips the same ones, and more."""
    noisy = labels.copy()
    noisy[shuffled(len(labels), "noise", split, seed)[: round(rate * len(labels))]] ^= 1
    return noisy
