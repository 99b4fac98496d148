"""Logistic regression for the true label, when each class's labels are flipped at some rate.

Log-odds here are always those of the true label. Weights have a normal prior, so the less the
labels tell, the more they shrink: nothing needs tuning for the noise.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from lnrc.utils.arrays import Floats, Labels

_LOWEST_RATE, _HIGHEST_RATE = 0.01, 0.48
RARE = 0.2
"""A class with less than this share of the labels is rare."""
CAUTIOUS_GAIN = 10.0
"""An `enough_gain` for rates that set a threshold: a false difference shifts every probability."""
# With no label flipped, QQP's hard pairs give a second rate up to this much more gain a pair.
_HARD_PAIRS_GAIN = 0.01
# Hard pairs make the rarer class look noisier. Its extra rate is put down to them, and ignored, up
# to this share of 1 - (the sum of both rates).
_HARD_PAIRS = 0.25


class FlipRates(NamedTuple):
    """The chances that a true negative and a true positive have the other label.

    `evidence`, `posterior` and `log_likelihood` also work if each is an array, with a rate a label.
    """

    negative: float
    positive: float

    def after_correcting(self, mended: float) -> "FlipRates":
        """Return the rates that remain once the share `mended` of all labels is corrected."""
        left = 1 - mended / (sum(self) / 2)
        return FlipRates(*(max(min(rate, _LOWEST_RATE), left * rate) for rate in self))

    def sparing_rare_class(self, labels: Labels, most_wrong: float) -> "FlipRates":
        """Lower the common class's rate until it explains at most a share of a rare class's labels.

        A rate of 2% would explain away every one of 2% matches, however right they are.
        """
        share = float(labels.mean())
        if share < RARE:
            return self._replace(negative=min(self.negative, most_wrong * share / (1 - share)))
        if share > 1 - RARE:
            return self._replace(positive=min(self.positive, most_wrong * (1 - share) / share))
        return self

    def evidence(self, labels: Labels) -> Floats:
        """Return what seeing each noisy label adds to the log-odds of a true positive."""
        if_negative = np.log(self.positive / (1 - self.negative))
        if_positive = np.log((1 - self.positive) / self.negative)
        return np.asarray(np.where(labels == 1, if_positive, if_negative))

    def posterior(self, log_odds: Floats, labels: Labels) -> Floats:
        """Return each pair's chance of a true positive, given its log-odds and its label."""
        return np.asarray(expit(log_odds + self.evidence(labels)))

    def log_likelihood(self, log_odds: Floats, labels: Labels) -> Floats:
        """Return the log-probability of each noisy label, given the true label's log-odds."""
        if_negative = np.log(np.where(labels == 1, self.negative, 1 - self.negative))
        posterior = log_odds + self.evidence(labels)
        return np.asarray(if_negative + np.logaddexp(0, posterior) - np.logaddexp(0, log_odds))


@cache
def blas() -> ThreadpoolController:
    """Return what holds NumPy to one thread, so that no result depends on how sums are split.

    One thread is also faster here, as NumPy's and SciPy's pools would compete for the cores.
    """
    return ThreadpoolController().select(user_api="blas")


def regress(
    design: Any,
    labels: Labels,
    rates: FlipRates,
    counted: Floats | None = None,
    offset: Floats | float = 0,
) -> Floats:
    """Find the most probable weights of `offset + design @ weights`, under a standard normal prior.

    `design` is a matrix or a SciPy operator, and `counted` weighs its rows.
    """
    evidence, counts = rates.evidence(labels), np.ones(len(labels)) if counted is None else counted

    def objective(weights: Floats) -> tuple[float, Floats]:
        log_odds = offset + design @ weights
        slopes = counts * (expit(log_odds) - expit(log_odds + evidence))
        misfit = -counts @ rates.log_likelihood(log_odds, labels)
        return float(misfit + weights @ weights / 2), design.T @ slopes + weights

    options = {"maxiter": 150, "ftol": 1e-6}
    start = np.zeros(design.shape[1])
    with blas().limit(limits=1):
        found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x)


def combine(
    scores: Floats, labels: Labels, rates: FlipRates, means: ArrayLike, spreads: ArrayLike
) -> Floats:
    """Fit a weight for each column of scores, under a normal prior with `means` and `spreads`."""
    means, spreads = np.asarray(means, float), np.asarray(spreads, float)
    standard = regress(scores * spreads, labels, rates, offset=scores @ means)
    return np.asarray(means + spreads * standard)


def estimate_rates(
    scores: Floats,
    labels: Labels,
    lowest: float = _LOWEST_RATE,
    enough_gain: float = 3,
    for_use: bool = False,
) -> FlipRates:
    """Estimate the flip rates from the wrong labels among the surest pairs.

    The scores must not have seen the labels. A class with no sure pairs looks noisier than it is,
    so the rates are equal unless a second one raises the log-likelihood by `enough_gain`. Rates
    `for_use`, by `train` or `audit`, need more than hard pairs alone can give.
    """
    standard = (scores - scores.mean()) / (scores.std() + 1e-9)

    def misfit(values: Floats) -> float:
        log_slope, shift, *rates = values
        log_odds = np.exp(log_slope) * standard + shift
        # At high noise the labels cannot tell a flat curve from a higher rate, so a prior must.
        prior = ((log_slope - 0.8) / 0.3) ** 2 / 2 + (shift / 1.5) ** 2 / 2
        return float(prior - FlipRates(rates[0], rates[-1]).log_likelihood(log_odds, labels).sum())

    free, limits = [(-3, 3), (-20, 20)], [(lowest, _HIGHEST_RATE)]
    one, two = (minimize(misfit, [0.8, 0] + [0.1] * n, bounds=free + limits * n) for n in (1, 2))
    _, shift, negative, positive = two.x.tolist()
    rarer_class_excess = np.sign(shift) * (negative - positive) / (1 - negative - positive)
    gain = CAUTIOUS_GAIN + _HARD_PAIRS_GAIN * len(labels) if for_use else enough_gain
    if one.fun - two.fun > gain and not 0 <= rarer_class_excess <= _HARD_PAIRS:
        return FlipRates(negative, positive)
    return FlipRates(float(one.x[2]), float(one.x[2]))
