"""The threshold for a target precision or recall, which a lower confidence bound must reach."""

from bisect import bisect
from dataclasses import replace

import numpy as np

from lnrc.corpus.corpus import Split
from lnrc.shipping.thresholds import Aim, Threshold
from lnrc.utils.arrays import Floats, Labels
from lnrc.utils.errors import LnrcError
from lnrc.utils.intervals import Rate, lower_bound, share_of

_MOST_CHECKED = 10**7


def meet_target(
    found: Floats, labels: Labels, aim: Aim, against: str, flipped: float = 0
) -> Threshold:
    """Choose the threshold that gives up least for a target, or say how many pairs it would take.

    `found` has each pair's probability, and `against` says what the pairs are. Up to the share
    `flipped` of the non-matches may be labelled as matches, which would flatter a precision. Wrong
    labels only lower a recall.
    """
    if labels.all() or not labels[found > 0].any():
        raise LnrcError(f"A target needs both matches and non-matches among the {against}.")
    negated, place = np.unique(-found[found > 0], return_inverse=True)
    hits, draws = np.bincount(place, labels[found > 0]).cumsum(), np.bincount(place).cumsum()
    if aim.target_recall:
        draws, flipped = np.full_like(draws, labels.sum()), 0
    needed = aim.target + (1 - aim.target) * flipped

    def estimate(index: int) -> Rate:
        shares = share_of(hits[index], draws[index])
        return Rate(*(max(0, each - flipped) / max(1e-9, 1 - flipped) for each in shares))

    bounds = lower_bound(hits, draws)
    if not len(enough := np.flatnonzero(bounds >= needed)):
        best, matches = estimate(bounds.argmax()), labels.sum(keepdims=True, dtype=float)
        if count := _pairs_needed(hits, draws, needed, len(labels)):
            remedy = f"about {count:,} checked pairs like these would show it"
        else:
            count = _pairs_needed(matches, matches, aim.target, len(labels))
            remedy = f"even a faultless model would need {count:,} checked pairs"
        raise LnrcError(
            f"No threshold is sure to reach {aim.describe()} on {against}, so nothing is saved. "
            f"The best is {best.value:.3f}, with a lower bound of {best.low:.3f}. "
            f"Lower the target, or give `lnrc threshold` more pairs: {remedy}."
        )
    chosen = enough[0 if aim.target_recall else -1]
    # Halfway to the next pair, so that rounding moves no pair across it.
    value = round(float(-negated[chosen : chosen + 2].mean()), 7)
    return replace(Threshold.at(value, aim, against, found, labels), reached=estimate(chosen))


def most_flipped(found: Floats, pairs: Split) -> float:
    """Bound the share of non-matches that are labelled as matches, by that in the lowest scores.

    Some of those are the model's own errors, so this is too high. A reviewed label is not flipped.
    """
    given = pairs.labels if pairs.given is None else pairs.given
    lowest = np.argsort(found, kind="stable")[: 1 + (given == 0).sum() // 3]
    unreviewed = 1 if pairs.verdicts is None else (pairs.verdicts < 0).mean()
    return float(given[lowest].mean() * unreviewed)


def _pairs_needed(hits: Floats, draws: Floats, target: float, pairs: int) -> int:
    """Count the pairs at which the same shares would bound a target. Returns 0 if none would."""
    hits, draws = (each[hits > target * draws] / pairs for each in (hits, draws))

    def is_enough(count: int) -> bool:
        return bool((lower_bound(hits * count, draws * count) >= target).any())

    return bisect(range(_MOST_CHECKED), False, key=is_enough) % _MOST_CHECKED
