"""The kinds of array that every layer passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.int64]
Labels = NDArray[np.int8]
Arrays = dict[str, NDArray[Any]]
