"""A review that is also a sample: its order, and what its verdicts say of all other labels.

The order is that of priority sampling (Duffield, Lund and Thorup 2007), so any first part of it is
a sample with known chances. The rate is estimated from the calibrated chances of all labels, and
corrected by their errors on that sample (prediction-powered inference; Angelopoulos et al. 2023).
Arrays here have an entry for each distinct pair.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from lnrc.label_model.rates import FlipRates, combine
from lnrc.utils.arrays import Floats, Indices, Labels
from lnrc.utils.intervals import Rate, share_of

FEWEST_VERDICTS = 20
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
    skipped: int
    """How many more pairs were drawn, and have no verdict."""

    def with_skipped(self, order: ReviewOrder, is_open: NDArray[np.bool_]) -> "Sample":
        """Add the skipped pairs: the first that have no verdict, and any that had to be drawn."""
        chances, in_order = np.minimum(1, order.weight * self.scale), np.argsort(order.rank)
        first = in_order[is_open[in_order]][: self.skipped]
        more = np.union1d(first, np.flatnonzero(is_open & (chances == 1)))
        return Sample(np.r_[self.pairs, more], np.r_[self.chances, chances[more]], self.scale, 0)


def draw_order(doubt: Floats, luck: Floats) -> ReviewOrder:
    """Order the pairs at random, favouring the doubtful. `luck` is uniform between 0 and 1."""
    by_doubt = np.argsort(np.lexsort([luck, -doubt]))
    weight = ((by_doubt + 20.0) ** -0.5).round(8)
    return ReviewOrder(np.argsort(np.argsort(luck / weight, kind="stable")) + 1, weight)


def reviewed_sample(judged: Indices, order: ReviewOrder, luck: Floats) -> Sample:
    """Find the first part of the order that is reviewed. `order` is that of the `judged` pairs.

    Some of it may be skipped. Verdicts further on were not drawn by chance, and are left out.
    """
    by_rank = np.argsort(order.rank, kind="stable")
    surplus = np.arange(1, len(judged) + 1) - _FILLED * order.rank[by_rank]
    drawn = by_rank[: np.r_[0, surplus].argmax()]
    pairs, weight = judged[drawn], order.weight[drawn]
    scale = (luck[pairs] / weight).max(initial=0) * (1 + 1 / max(1, len(pairs)))
    reached = int(order.rank[drawn].max(initial=len(pairs)))
    scale = np.inf if reached >= len(luck) else scale
    return Sample(pairs, np.minimum(1, weight * scale), float(scale), reached - len(pairs))


def calibrate(wrong: Floats, labels: Labels, sample: Indices, were_wrong: Labels) -> Floats:
    """Refit each label's chance of being wrong to the verdicts on a sample of the pairs."""
    scores = logit(wrong.clip(1e-6, 1 - 1e-6))
    centre = scores[sample].mean()
    columns = np.column_stack([scores - centre, np.ones(len(scores)), labels - 0.5])
    weights = combine(columns[sample], were_wrong, _NO_FLIPS, (0.8, centre, 0), (0.4, 3, 0.5))
    return np.asarray(expit(columns @ weights))


def estimate_rate(
    expected: Floats, variance: Floats, weight: Floats, total: float, sample: Sample, found: Floats
) -> Rate:
    """Estimate the share of `total` labels that are wrong.

    Each pair has an `expected` number of wrong labels with its `variance`, and a `weight` in the
    order. Of the numbers that were `found`, only the sample's are read.
    """
    errors = (found - expected)[sample.pairs]
    rate = (expected.sum() + (errors / sample.chances).sum()) / total
    rate = float(np.clip(rate, max(found[sample.pairs].sum(), expected.sum() / 4) / total, 1))
    # The sample alone may hold none of the rare errors that were unlikely to be drawn.
    seen = (np.square(errors / sample.chances) * (1 - sample.chances)).sum()
    foreseen = variance @ (1 / np.minimum(1, weight * sample.scale) - 1)
    if (spread := max(seen, foreseen) / total**2) < 1e-12:
        return Rate(rate, rate, rate)
    draws = max(1, rate * (1 - rate) / spread)
    return share_of(rate * draws, draws)._replace(value=rate)
