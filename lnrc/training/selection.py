"""Selection rules: how dev labels choose an epoch, a threshold, a rung and a search's winner.

A rule is given a checkpoint's log-odds on dev. It sees no network, no true label and no true noise
rate. `search.selection` names the rule, and `SELECTIONS` lists them.
"""

from typing import ClassVar, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from lnrc.label_model.dev_estimate import DevEstimate
from lnrc.label_model.rates import blas, combine
from lnrc.utils.arrays import Floats, Labels
from lnrc.utils.metrics import METRICS, Predictions, Scores

FINER_METRIC = "log_loss"
"""What decides between trials that tie on the search's own metric."""

# The normal priors of the weights of the label model's log-odds, the checkpoint's, and a bias.
# Most checkpoints add a little to the label model, and a few are far better than it.
_USUAL_SPREADS, _STRONG_SPREADS = (0.25, 0.25, 0.15), (0.5, 2.0, 0.5)
_LOG_ODDS_AGAINST_STRONG = 4
_LIMIT = 4


class Judgement(NamedTuple):
    """What a rule makes of a checkpoint. Its log-odds are to become `scale * (old - cut)`."""

    scale: float
    cut: float
    value: float
    """The search's metric, as the rule has it."""
    expected: Scores
    """Its estimates of that and of `FINER_METRIC`, unless it takes the dev labels as right."""
    truth: Floats
    """Each dev pair's chance of being a true match, as the rule has it."""


class Selection:
    """The paper's rule, `labels`: take the dev labels as right, and a checkpoint as it is."""

    averages_weights: ClassVar[bool] = False
    """Whether a checkpoint is a running mean of the weights, and not the latest ones."""
    needs_estimate: ClassVar[bool] = False

    def __init__(self, labels: Labels, metric: str, estimate: DevEstimate | None) -> None:
        self._labels, self.metric, self._estimate = labels, metric, estimate

    def judge(self, log_odds: Floats, is_calibrated: bool = False) -> Judgement:
        """Judge a checkpoint by its finite log-odds of a match for each dev pair."""
        found = Predictions(self._labels.astype(float), log_odds > 0, log_odds)
        return Judgement(1.0, 0.0, METRICS[self.metric].compute(found), {}, found.actual)


class PosteriorSelection(Selection):
    """Score a checkpoint against each dev pair's chance of being a true match.

    That chance comes from the label model, the checkpoint itself and the pair's own noisy label.
    The checkpoint gets as much say as it earns on the labels, so one that is far better than the
    label model is not held to that model's mistakes.
    """

    averages_weights = needs_estimate = True

    def judge(self, log_odds: Floats, is_calibrated: bool = False) -> Judgement:
        """Set the threshold and the scale, and estimate the metrics against the true labels.

        A network's own threshold drifts from epoch to epoch, so it is replaced by one that calls as
        many pairs a match as is best for the metric. A model that `is_calibrated` keeps its scale,
        and its threshold wherever the metric's best one is a half.
        """
        assert self._estimate is not None
        scores = log_odds.astype(float)
        with blas().limit(limits=1):
            combined = self._combine(scores, self._estimate)
            truth = self._estimate.rates.posterior(combined, self._labels)
            scale, cut = 1.0, 0.0
            if METRICS[self.metric].moves_threshold or not is_calibrated:
                cut = _cut_for(scores, _best_count(expit(combined), self.metric))
            if not is_calibrated:
                scale = _fit_scale(scores - cut, truth)
        found = Predictions(truth, scores > cut, scale * (scores - cut))
        expected = {name: METRICS[name].compute(found) for name in (self.metric, FINER_METRIC)}
        return Judgement(scale, cut, expected[self.metric], expected, truth)

    def _combine(self, scores: Floats, estimate: DevEstimate) -> Floats:
        """Return each pair's log-odds of a true match, before its own label is seen."""
        own = ((scores - scores.mean()) / (scores.std() + 1e-9)).clip(-_LIMIT, _LIMIT)
        bias = estimate.log_odds.mean()
        columns = np.column_stack([estimate.log_odds - bias, own, np.ones(len(own))])

        def fit(means: tuple[float, ...], spreads: tuple[float, ...]) -> tuple[float, Floats]:
            weights = combine(columns, self._labels, estimate.rates, means, spreads)
            likelihood = estimate.rates.log_likelihood(columns @ weights, self._labels).sum()
            return likelihood - np.square((weights - means) / spreads).sum() / 2, columns @ weights

        as_usual, usual = fit((1, 0, bias), _USUAL_SPREADS)
        as_strong, strong = fit((0.5, 2, bias), _STRONG_SPREADS)
        return strong if as_strong - _LOG_ODDS_AGAINST_STRONG > as_usual else usual


SELECTIONS: dict[str, type[Selection]] = {"labels": Selection, "posterior": PosteriorSelection}


def _best_count(chances: Floats, metric: str) -> int:
    """Count the pairs to call a match for the best expected score, given their chances."""
    if metric == "f1":
        found = np.cumsum(np.sort(chances)[::-1])
        return int((found / (np.arange(1, len(chances) + 1) + chances.sum())).argmax()) + 1
    return int((chances > (chances.mean() if metric == "balanced_accuracy" else 0.5)).sum())


def _cut_for(scores: Floats, count: int) -> float:
    """Return the value that `count` scores lie above."""
    ordered = np.r_[scores.max() + 1, np.sort(scores)[::-1], scores.min() - 1]
    return float(ordered[count : count + 2].mean())


def _fit_scale(scores: Floats, truth: Floats) -> float:
    """Find the factor that makes log-odds best calibrated against chances of a match."""
    spread = np.sqrt(np.square(scores).mean()) + 1e-9

    def loss(factor: float) -> float:
        log_odds = factor * scores / spread
        return float((np.logaddexp(0, log_odds) - truth * log_odds).mean())

    return float(minimize_scalar(loss, bounds=(0.05, 10), options={"xatol": 1e-3}).x / spread)
