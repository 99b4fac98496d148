"""Which setting a search's scores follow, if its trials are enough to tell.

Each setting is fitted to the scores by itself: as a line and a parabola in its ranks, and as a mean
for each of its values. Methods that model all settings at once need dozens of trials.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc
from scipy.stats import rankdata

from lnrc.analysis.statistics import ALPHA
from lnrc.config.settings import Params, Value
from lnrc.utils.arrays import Floats

FEWEST_TRIALS = 5
_CLEAR_LEAD = 10
"""How many times smaller a setting's p-value must be than any other's, for it to be named."""


class Fit(NamedTuple):
    """The share of the scores' variance that a setting explains (adjusted R²), and its F-test."""

    p: float
    share: float


def importances(points: list[Params], scores: list[float]) -> tuple[str, dict[str, float]]:
    """Return a sentence on which setting matters most and, if it names one, each one's share."""
    if len(scores) < FEWEST_TRIALS:
        return f"It takes {FEWEST_TRIALS} scored trials to tell which setting matters most.", {}
    if max(scores) == min(scores):
        return "No setting has mattered: all trials have the same score.", {}
    fits = {name: _fit([point[name] for point in points], np.array(scores)) for name in points[0]}
    first, second, *_ = ranked = sorted(fits, key=fits.__getitem__)
    if fits[first].p * len(fits) >= ALPHA:
        return "No one setting explains these scores beyond chance. More trials might tell.", {}
    if fits[second].p <= _CLEAR_LEAD * fits[first].p:
        return f"These trials cannot tell which matters more, {first} or {second}.", {}
    return f"{first} matters most.", {name: fits[name].share for name in ranked}


def _fit(values: list[Value], scores: Floats) -> Fit:
    """Fit one setting in each way. The best p-value is multiplied by the number of ways."""
    designs = [np.array([[value == each for each in set(values)] for value in values], float)]
    if all(type(value) in (int, float) for value in values):
        ranks = rankdata(values, "dense")
        designs += [np.vander(ranks, n) for n in (2, 3) if n < len(set(values))]
    fits, total = [], scores.var() * len(scores)
    for design in designs:
        used, free = design.shape[1] - 1, len(scores) - design.shape[1]
        if used and free > 1:
            fitted = design @ np.linalg.lstsq(design, scores)[0]
            left = max(float(np.square(scores - fitted).sum()), 1e-12 * total)
            p = fdtrc(used, free, max(0, total - left) / used / (left / free))
            fits.append(Fit(float(p), max(0, 1 - left / free / (total / (len(scores) - 1)))))
    best = min(fits, default=Fit(1, 0))
    return best._replace(p=best.p * max(1, len(fits)))
