"""A review that is also a sample: its order, and what its verdicts say of all other labels.

The order is that of priority sampling (Duffield, Lund and Thorup 2007), so any first part of it is
a sample with known chances. The rate is estimated from the calibrated chances of all labels, and
corrected by their errors on that sample (prediction-powered inference; Angelopoulos et al. 2023).
Arrays here have an entry for each distinct pair.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from lnrc.label_model.rates import FlipRates, combine
from lnrc.utils.arrays import Floats, Indices, Labels

FEWEST_VERDICTS = 20
_Z = 1.96
# A first part of the order counts as reviewed while at least this share of it has verdicts.
_FILLED = 0.75
_NO_FLIPS = FlipRates(1e-9, 1e-9)


class ReviewOrder(NamedTuple):
    """Each pair's rank in the order, from 1, and the weight that it was drawn with."""

    rank: Indices
    weight: Floats


class Sample(NamedTuple):
    """The pairs of a sample, each one's chance of being drawn, and the scale of those chances."""

    pairs: Indices
    chances: Floats
    scale: float
    """A pair's chance is its weight times this, or 1 if that is less."""


class Rate(NamedTuple):
    """A share of wrong labels, and its 95% interval."""

    value: float
    low: float
    high: float


def draw_order(doubt: Floats, luck: Floats) -> ReviewOrder:
    """Order the pairs at random, favouring the doubtful. `luck` is uniform between 0 and 1."""
    by_doubt = np.argsort(np.lexsort([luck, -doubt]))
    weight = ((by_doubt + 20.0) ** -0.5).round(8)
    return ReviewOrder(np.argsort(np.argsort(luck / weight, kind="stable")) + 1, weight)


def reviewed_sample(judged: Indices, order: ReviewOrder, luck: Floats) -> Sample:
    """Find the first part of the order that is reviewed. `order` is that of the `judged` pairs.

    A few skipped pairs do no harm. Verdicts further on were not drawn by chance, and are left out.
    """
    by_rank = np.argsort(order.rank, kind="stable")
    surplus = np.arange(1, len(judged) + 1) - _FILLED * order.rank[by_rank]
    drawn = by_rank[: np.r_[0, surplus].argmax()]
    pairs, weight = judged[drawn], order.weight[drawn]
    scale = (luck[pairs] / weight).max(initial=0) * (1 + 1 / max(1, len(pairs)))
    scale = np.inf if len(pairs) == len(luck) else scale
    return Sample(pairs, np.minimum(1, weight * scale), float(scale))


def calibrate(wrong: Floats, labels: Labels, sample: Indices, were_wrong: Labels) -> Floats:
    """Refit each label's chance of being wrong to the verdicts on a sample of the pairs."""
    scores = logit(wrong.clip(1e-6, 1 - 1e-6))
    centre = scores[sample].mean()
    columns = np.column_stack([scores - centre, np.ones(len(scores)), labels - 0.5])
    weights = combine(columns[sample], were_wrong, _NO_FLIPS, (0.8, centre, 0), (0.4, 3, 0.5))
    return np.asarray(expit(columns @ weights))


def estimate_rate(
    expected: Floats, variance: Floats, found: Floats, sample: Sample, weight: Floats, total: float
) -> Rate:
    """Estimate the share of `total` labels that are wrong.

    Each pair has an `expected` number of wrong labels with its `variance`, and each pair of the
    sample the number that was `found`.
    """
    errors = found - expected[sample.pairs]
    rate = (expected.sum() + (errors / sample.chances).sum()) / total
    rate = float(np.clip(rate, max(found.sum(), expected.sum() / 4) / total, 1))
    # The sample alone may hold none of the rare errors that were unlikely to be drawn.
    seen = (np.square(errors / sample.chances) * (1 - sample.chances)).sum()
    foreseen = variance @ (1 / np.minimum(1, weight * sample.scale) - 1)
    if (spread := max(seen, foreseen) / total**2) < 1e-12:
        return Rate(rate, rate, rate)
    return Rate(rate, *wilson(rate, max(1, rate * (1 - rate) / spread)))


def wilson(rate: float, count: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share that was seen in `count` independent draws."""
    half = _Z * np.sqrt(rate * (1 - rate) / count + (_Z / count / 2) ** 2)
    low, high = (rate + _Z**2 / count / 2 + np.array([-half, half])) / (1 + _Z**2 / count)
    return float(max(0, low)), float(min(1, high))
