"""Label flips. Their number is exact, and a higher rate flips the same labels and more."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from lnrc.config.noise import Noise
from lnrc.config.settings import Component
from lnrc.text.sentences import Sentences, Strings, jaccard
from lnrc.utils.arrays import Floats, Indices, Labels
from lnrc.utils.digests import derive_seed, shuffled
from lnrc.utils.errors import LnrcError


@dataclass(frozen=True)
class CleanPairs:
    """The pairs of one split, before any of their labels is flipped."""

    labels: Labels
    seed: int
    split: str
    _pairs: Indices
    _sentences: Sentences
    _raw: Strings

    @cached_property
    def texts(self) -> list[tuple[str, str]]:
        """Each pair's two texts, as they were read."""
        return [(self._raw[first], self._raw[second]) for first, second in self._pairs.tolist()]

    @cached_property
    def overlap(self) -> Floats:
        """The Jaccard index of each pair's words."""
        return jaccard(self._sentences, self._pairs)

    @cached_property
    def random(self) -> np.random.RandomState:
        """Random numbers that depend on the seed and the split alone."""
        return np.random.RandomState(derive_seed("noise model", self.split, self.seed))


class NoiseModel(Component):
    """The frozen parameters of a kind of noise that a plug-in defines."""

    @abstractmethod
    def flipped(self, pairs: CleanPairs, rate: float) -> NDArray[np.bool_] | Indices:
        """Return the rows whose labels are flipped, as a mask or as their numbers."""


def flip(pairs: CleanPairs, noise: Noise) -> Labels:
    """Copy some pairs' labels, with some flipped."""
    labels, noisy = pairs.labels, pairs.labels.copy()
    if isinstance(noise.plug_in, NoiseModel) and noise.rate:
        chosen = noise.plug_in.flipped(replace(pairs, labels=labels.copy()), noise.rate)
        rows: NDArray[Any] = np.asarray(chosen) if len(chosen) else np.empty(0, int)
        if rows.dtype != bool and len(np.unique(rows)) < len(rows):
            raise LnrcError("it gives a row twice. Return truth values, and not zeros and ones")
        noisy[rows] ^= 1
        return noisy
    order = shuffled(len(labels), "noise", pairs.split, pairs.seed)
    if noise.kind == "overlap":
        # Sampling without replacement: exponential waits, shortened by each pair's weight.
        waits = -np.log((order + 0.5) / len(order))
        order = np.argsort(waits / _misleading(labels, pairs.overlap) ** 2, kind="stable")
    groups = [(order, noise.rate)]
    if noise.kind == "class":
        groups = [(order[labels[order] == label], noise.by_class[label]) for label in (0, 1)]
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
