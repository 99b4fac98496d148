"""Digests. Equal content gives an equal digest on every machine and in every release."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lnrc.arrays import Indices

DIGEST_LENGTH = 20


def digest(value: object) -> str:
    """Name a JSON value by its content, whatever the order of its keys."""
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(canonical.encode()).hexdigest()[:DIGEST_LENGTH]


def digest_arrays(*arrays: NDArray[Any]) -> str:
    """Name arrays by their types, shapes and values."""
    state = hashlib.sha256()
    for array in arrays:
        state.update(f"{array.dtype.str}{array.shape}".encode())
        state.update(np.ascontiguousarray(array).data)
    return state.hexdigest()[:DIGEST_LENGTH]


def digest_file(path: Path) -> str:
    """Name a file by its bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]


def derive_seed(*purpose: object) -> int:
    """Give each purpose a 32-bit seed of its own, so that no draw shifts another."""
    return int(digest(purpose)[:8], 16)


def shuffled(count: int, *purpose: object) -> Indices:
    """Return the permutation of `range(count)` that belongs to a purpose."""
    # NumPy freezes the stream of RandomState across releases, but not that of Generator.
    return np.random.RandomState(derive_seed(*purpose)).permutation(count).astype(np.int64)
