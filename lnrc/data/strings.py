"""Many strings as two arrays, which Ray shares between workers without a copy."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lnrc.utils.arrays import Indices


@dataclass(frozen=True)
class Strings:
    """String `i` is the UTF-8 in `content[bounds[i]:bounds[i + 1]]`."""

    content: NDArray[np.uint8]
    bounds: Indices

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        """Pack strings in order."""
        encoded = [string.encode(errors="replace") for string in strings]
        bounds = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> str:
        return self.content[self.bounds[index] : self.bounds[index + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        return (self[index] for index in range(len(self)))
