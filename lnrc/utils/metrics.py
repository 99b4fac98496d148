"""The metrics of a binary classifier. To add one, write a function and list it in `METRICS`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.metrics import average_precision_score, roc_auc_score

from lnrc.utils.arrays import Floats, Labels

Scores = dict[str, float]
"""The value of each metric, by its name."""


class Predictions(NamedTuple):
    """For each pair: its chance of being a match, whether it is called one, and the log-odds.

    The chance is 0 or 1 for a label that is taken as right. Between, a metric is the expected one.
    """

    actual: Floats
    predicted: NDArray[np.bool_]
    log_odds: Floats


def accuracy(p: Predictions) -> float:
    """Return the share of pairs that are classified correctly."""
    return float(np.where(p.predicted, p.actual, 1 - p.actual).mean())


def f1(p: Predictions) -> float:
    """Return the harmonic mean of precision and recall."""
    return float(2 * p.actual[p.predicted].sum() / max(1, p.predicted.sum() + p.actual.sum()))


def balanced_accuracy(p: Predictions) -> float:
    """Return the mean recall of the classes that occur."""
    classes = (p.actual, p.predicted), (1 - p.actual, ~p.predicted)
    return float(np.mean([own[called].sum() / own.sum() for own, called in classes if own.any()]))


def auc(p: Predictions) -> float:
    """Return the area under the ROC curve, or a half if there is a single class."""
    return _of_ranking(roc_auc_score, p) if 0 < p.actual.mean() < 1 else 0.5


def average_precision(p: Predictions) -> float:
    """Return the area under the precision-recall curve, or 0 if there is no match."""
    return _of_ranking(average_precision_score, p) if p.actual.any() else 0.0


def log_loss(p: Predictions) -> float:
    """Return the mean cross-entropy, in nats."""
    if_match, if_not = (np.logaddexp(0, sign * p.log_odds, dtype=float) for sign in (-1, 1))
    return float((p.actual * if_match + (1 - p.actual) * if_not).mean())


def _of_ranking(measure: Callable[..., float], p: Predictions) -> float:
    """Apply a scikit-learn metric, with each pair as a match and as none, weighted by chance."""
    weights, labels = np.r_[1 - p.actual, p.actual], np.repeat([0, 1], len(p.actual))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return float(measure(labels, np.tile(p.log_odds, 2), sample_weight=weights))


class Metric(NamedTuple):
    """A metric's function, its name in a table, and whether it is a loss and not a share."""

    compute: Callable[[Predictions], float]
    title: str
    is_loss: bool = False
    moves_threshold: bool = False
    """Whether its best threshold for true probabilities is other than a half."""

    def shown(self, value: float) -> float:
        """Return a value as tables show it: a share in percent, and a loss as it is."""
        return value if self.is_loss else 100 * value

    def format(self, value: float) -> str:
        """Print a value that `shown` has given."""
        return f"{value:.4f}" if self.is_loss else f"{value:.2f}"

    @property
    def heading(self) -> str:
        """The title with its unit."""
        return self.title if self.is_loss else f"{self.title} (%)"

    def ranking(self, values: Sequence[float | None], losses: Sequence[float] = ()) -> list[int]:
        """List positions from the best value down, leaving out None.

        Of equal values, the one with the lower of `losses` comes first, and then the earlier.
        """
        sign, finer = 1 if self.is_loss else -1, losses or [0] * len(values)
        keys = sorted((sign * v, finer[i], i) for i, v in enumerate(values) if v is not None)
        return [position for *_, position in keys]

    def best(self, values: Sequence[float | None]) -> int | None:
        """Find the position of the first best value."""
        return next(iter(self.ranking(values)), None)


METRICS = {
    "accuracy": Metric(accuracy, "accuracy"),
    "balanced_accuracy": Metric(balanced_accuracy, "balanced accuracy", moves_threshold=True),
    "f1": Metric(f1, "F1", moves_threshold=True),
    "auc": Metric(auc, "AUC"),
    "average_precision": Metric(average_precision, "average precision"),
    "log_loss": Metric(log_loss, "log-loss", is_loss=True),
}
"""What every run records, a search can choose by, and a table can show."""


def jackknife(log_odds: Floats, labels: Labels, metric: str) -> list[float]:
    """Say what each of 20 blocks of the pairs adds to a metric, as values whose mean is the metric.

    These are the jackknife's pseudo-values. They vary as independent samples of the metric would.
    """

    def without(block: int) -> float:
        kept = np.arange(len(labels)) % blocks != block
        found = Predictions(labels[kept].astype(float), log_odds[kept] > 0, log_odds[kept])
        return METRICS[metric].compute(found)

    if (blocks := min(20, len(labels))) < 2:
        return []
    partial = np.array([*map(without, range(blocks))])
    return [*(without(-1) + (blocks - 1) * (partial.mean() - partial)).round(6).tolist()]


def score(log_odds: Floats, labels: Labels) -> Scores | None:
    """Compute every metric. Returns None if there is no pair, or a log-odds is not finite."""
    if not (len(labels) and np.isfinite(log_odds).all()):
        return None
    p = Predictions(labels.astype(float), log_odds > 0, log_odds)
    scores = {name: metric.compute(p) for name, metric in METRICS.items()}
    return scores | {"predicted_positives": float(p.predicted.mean())}
