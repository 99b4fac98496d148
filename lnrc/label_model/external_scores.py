"""Scores from outside the lexical model, such as an encoder's, as terms of its regression."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse.linalg import LinearOperator

from lnrc.label_model.rates import FlipRates, regress
from lnrc.utils.arrays import Floats, Labels

_LIMIT = 4
# The normal prior of the slope on a standardised score, and of its bend at the mean.
_MEANS, _SPREADS = (1.5, 0.0), (1.0, 0.5)


class Curve(NamedTuple):
    """Turns a score into log-odds: a line that may bend at the score's mean."""

    centre: float
    scale: float
    slope: float = 0.0
    bend: float = 0.0

    @classmethod
    def over(cls, scores: Floats) -> Self:
        """Take the mean and the spread of some scores. The weights are still to be fitted."""
        return cls(float(scores.mean()), float(scores.std() + 1e-6))

    def columns(self, scores: Floats) -> Floats:
        """Return what the slope and the bend multiply."""
        standard = ((scores - self.centre) / self.scale).clip(-_LIMIT, _LIMIT)
        return np.column_stack([standard, standard.clip(min=0)])

    def log_odds(self, scores: Floats) -> Floats:
        """Apply the weights."""
        return np.asarray(self.columns(scores) @ [self.slope, self.bend])


class JointRegression:
    """One regression on a lexical design matrix, whose first column is the bias, and on scores.

    Its weights are the lexical ones, and then a slope and a bend for each score.
    """

    def __init__(self, lexical: LinearOperator, scores: Sequence[Floats]) -> None:
        self._lexical, self._cut = lexical, lexical.shape[1]
        self._curves = [Curve.over(each) for each in scores]
        columns = map(Curve.columns, self._curves, scores)
        self._columns = np.column_stack([np.empty((lexical.shape[0], 0)), *columns])

    def fit(
        self, labels: Labels, rates: FlipRates, width: float, counted: Floats | None = None
    ) -> Floats:
        """Find the most probable weights. `width` scales the prior of the lexical ones."""
        count = len(self._curves)
        means = np.r_[np.zeros(self._cut), np.tile(_MEANS, count) / max(1, count)]
        spreads = np.r_[1, np.full(self._cut - 1, width), np.tile(_SPREADS, count)]
        design = LinearOperator(
            (len(labels), len(means)),
            lambda weights: self.log_odds(spreads * weights),
            lambda slopes: spreads * np.r_[self._lexical.T @ slopes, slopes @ self._columns],
            dtype=float,
        )
        standard = regress(design, labels, rates, counted, self.log_odds(means))
        return np.asarray(means + spreads * standard)

    def log_odds(self, weights: Floats) -> Floats:
        """Score every pair."""
        lexical, others = np.split(weights, [self._cut])
        return np.asarray(self._lexical @ lexical + self._columns @ others)

    def parts(self, weights: Floats) -> tuple[Floats, list[Curve]]:
        """Split weights into the lexical ones and a curve for each score."""
        lexical, others = np.split(weights, [self._cut])
        fitted = zip(self._curves, others.reshape(-1, 2).tolist(), strict=True)
        return lexical, [Curve(curve.centre, curve.scale, *own) for curve, own in fitted]
