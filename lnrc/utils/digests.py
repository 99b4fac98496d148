"""Short SHA-256 hashes, and seeds made from them. Each is the same on every machine and release."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lnrc.utils.arrays import Indices

DIGEST_LENGTH = 20


def digest(value: object) -> str:
    """Hash a JSON value, whatever the order of its keys."""
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(canonical.encode()).hexdigest()[:DIGEST_LENGTH]


def digest_arrays(*arrays: NDArray[Any]) -> str:
    """Hash arrays' types, shapes and values."""
    state = hashlib.sha256()
    for array in arrays:
        state.update(f"{array.dtype.str}{array.shape}".encode())
        state.update(np.ascontiguousarray(array).data)
    return state.hexdigest()[:DIGEST_LENGTH]


def digest_file(path: Path) -> str:
    """Hash a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]


def derive_seed(*purpose: object) -> int:
    """Hash a purpose, such as ("dropout", 3), to a 32-bit seed, so no draw shifts another."""
    return int(digest(purpose)[:8], 16)


def shuffled(count: int, *purpose: object) -> Indices:
    """Return a permutation of `range(count)`, seeded by `derive_seed(*purpose)`."""
    # NumPy freezes the stream of RandomState across releases, but not that of Generator.
    return np.random.RandomState(derive_seed(*purpose)).permutation(count).astype(np.int64)
