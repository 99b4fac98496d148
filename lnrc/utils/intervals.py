"""Shares with their 95% intervals."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv


class Rate(NamedTuple):
    """A share, and its 95% interval."""

    value: float
    low: float
    high: float


def lower_bound(hits: Any, draws: Any) -> Any:
    """Return the low end of Clopper and Pearson's interval. Counts may be fractions or arrays."""
    return np.nan_to_num(betaincinv(hits, draws - hits + 1, 0.025))


def share_of(hits: float, draws: float) -> Rate:
    """Return the share of independent draws that are hits, with Clopper and Pearson's interval."""
    low, high = lower_bound(hits, draws), 1 - lower_bound(draws - hits, draws)
    return Rate(float(hits / draws), float(low), float(high))
