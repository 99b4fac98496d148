"""Paired differences between methods, with intervals and Holm's correction.

Two things are random: the test pairs, and the seeds. Methods share both, so differences are taken
pair by pair and seed by seed. Their variance is split between the two by a two-way analysis of
variance, and each part is weighed by its own Student quantile (Banerjee 1961). With few seeds that
covers at least as stated, where Welch's single quantile covers less.

An estimated variance can vanish by chance. So an interval is never narrower than that over the test
pairs alone, nor than the exact bound on a kind of pair that none of them happens to be.

A metric other than accuracy is no mean over pairs. There, blocks of pairs stand in for the pairs,
each with its jackknife pseudo-value.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import stdtrit

from lnrc.store.records import RunRecord, unpack_bits
from lnrc.utils.metrics import METRICS, Metric

ALPHA = 0.05
_SMALLEST_P, _MOST_SEEDS = 1e-12, 100

Correct = NDArray[np.bool_]
"""Whether a method is right, by seed and test pair."""


@dataclass(frozen=True)
class Difference:
    """A metric's difference as tables show it, with a 95% interval."""

    mean: float
    low: float
    high: float
    p: float
    seeds_needed: int | None = None
    """About how many seeds would tell a difference of this size from none. None if too many."""

    def describe(self, metric: Metric) -> str:
        """Give the difference and its interval."""
        mean, low, high = (
            f"{each:+.{4 if metric.is_loss else 2}f}" for each in (self.mean, self.low, self.high)
        )
        return f"{mean} ({low} to {high})"


def paired_difference(ours: Correct, theirs: Correct, tests: int = 1) -> Difference:
    """Compare two methods that share their seeds and test pairs, as one of a family of `tests`."""
    return _difference(100 * (ours.astype(float) - theirs), ours.shape[1], 100, tests)


def _difference(points: NDArray[np.float64], pairs: int, largest: float, tests: int) -> Difference:
    """Test differences, by seed and by pair or block of pairs, that cannot exceed `largest`."""
    mean = float(points.mean())
    own, pairs_alone = _variances(points), _variances(points.mean(axis=0, keepdims=True))
    one_pair = largest if np.isfinite(largest) else 1

    def reach(alpha: float, variances: list[tuple[float, int]] = own) -> float:
        unseen = (one_pair + abs(mean)) * (1 - (alpha / 2) ** (1 / pairs))
        estimates = variances, pairs_alone
        squares = (sum(v * stdtrit(df, alpha / 2) ** 2 for v, df in each) for each in estimates)
        return float(max(unseen, *map(np.sqrt, squares)))

    def settles(seeds: int) -> bool:
        """Whether so many seeds would pass Holm's correction, whatever the other tests find."""
        over_pairs, (over_seeds, _) = own
        variances = [over_pairs, (over_seeds * len(points) / seeds, seeds - 1)]
        return reach(ALPHA / tests, variances) < abs(mean)

    if abs(mean) <= reach(1):
        p = 1.0
    elif reach(_SMALLEST_P) <= abs(mean):
        p = _SMALLEST_P
    else:
        log_p = brentq(lambda log: reach(np.exp(log)) - abs(mean), np.log(_SMALLEST_P), 0)
        p = float(np.exp(log_p))
    low, high = max(mean - reach(ALPHA), -largest), min(mean + reach(ALPHA), largest)
    more = range(len(points) + 1, _MOST_SEEDS + 1) if len(own) > 1 else ()
    enough = bisect_left(more, True, key=settles)
    return Difference(mean, low, high, p, more[enough] if enough < len(more) else None)


def compare_runs(
    ours: Sequence[RunRecord], theirs: Sequence[RunRecord], pairs: int, metric: str, tests: int = 1
) -> Difference | None:
    """Compare two sets of runs on the seeds that they share, if there are two or more.

    Seeds differ by more than most methods do, so one seed says nothing of which is better.
    """
    is_by_pair = metric == "accuracy"
    sides = [
        {run.recipe["seed"]: run for run in runs if is_by_pair or run.test_blocks.get(metric)}
        for runs in (ours, theirs)
    ]
    if len(seeds := [seed for seed in sides[0] if seed in sides[1]]) < 2:
        return None
    if is_by_pair:
        correct = (
            [unpack_bits(side[seed].test_correct, pairs) for seed in seeds] for side in sides
        )
        return paired_difference(np.array(next(correct)), np.array(next(correct)), tests)
    first, second = (np.array([side[seed].test_blocks[metric] for seed in seeds]) for side in sides)
    shown = METRICS[metric]
    return _difference(
        shown.shown(1) * (first - second), pairs, np.inf if shown.is_loss else 100, tests
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust a family's p-values, to bound the chance of any false finding among them."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(each)) for each in adjusted[np.argsort(order)]]


def _variances(points: NDArray[np.float64]) -> list[tuple[float, int]]:
    """Split the variance of the mean into parts, each with its degrees of freedom."""
    seeds, pairs = points.shape
    if pairs == 1:
        return []
    by_pair, by_seed = points.mean(axis=0), points.mean(axis=1)
    over_pairs = by_pair.var(ddof=1) / pairs
    if seeds == 1:
        return [(over_pairs, pairs - 1)]
    # What belongs to neither a pair nor a seed is in both margins, and must count only once.
    rest = points - by_pair - by_seed[:, None] + points.mean()
    shared = np.square(rest).sum() / ((seeds - 1) * (pairs - 1)) / points.size
    return [(max(0, over_pairs - shared), pairs - 1), (by_seed.var(ddof=1) / seeds, seeds - 1)]
