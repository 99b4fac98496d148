"""Random seeds and permutations that are the same on every machine and in every release."""

import numpy as np

from lnrc.utils.arrays import Indices
from lnrc.utils.digests import digest


def derive_seed(*purpose: object) -> int:
    """Hash a purpose, such as ("dropout", 3), to a 32-bit seed, so no draw shifts another."""
    return int(digest(purpose)[:8], 16)


def shuffled(count: int, *purpose: object) -> Indices:
    """Return a permutation of `range(count)`, seeded by `derive_seed(*purpose)`."""
    # NumPy freezes the stream of RandomState across releases, but not that of Generator.
    return np.random.RandomState(derive_seed(*purpose)).permutation(count).astype(np.int64)
