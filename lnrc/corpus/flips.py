"""Label flips. Their number is exact, and a higher rate flips the same labels and more."""

from collections.abc import Callable

import numpy as np
import scipy

from lnrc.config.noise import Noise
from lnrc.utils.arrays import Floats, Labels
from lnrc.utils.digests import shuffled


def flip(
    labels: Labels, overlap: Callable[[], Floats], noise: Noise, seed: int, split: str
) -> Labels:
    """Copy labels, with some flipped. `overlap` gives the pairs' Jaccard indices on demand."""
    order = shuffled(len(labels), "noise", split, seed)
    if noise.kind == "overlap":
        # Sampling without replacement: exponential waits, shortened by each pair's weight.
        waits = -np.log((order + 0.5) / len(order))
        order = np.argsort(waits / _misleading(labels, overlap()) ** 2, kind="stable")
    groups = [(order, noise.rate)]
    if noise.kind == "class":
        groups = [(order[labels[order] == label], noise.by_class[label]) for label in (0, 1)]
    noisy = labels.copy()
    for rows, rate in groups:
        noisy[rows[: round(rate * len(rows))]] ^= 1
    return noisy


def _misleading(labels: Labels, overlap: Floats) -> Floats:
    """Rank pairs in their class, in (0, 1], by how far overlap points to the other class."""
    ranks = np.empty(len(labels))
    for label, sign in ((0, 1), (1, -1)):
        own = labels == label
        ranks[own] = scipy.stats.rankdata(sign * overlap[own]) / max(1, own.sum())
    return ranks
