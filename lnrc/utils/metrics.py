"""The metrics of a binary classifier. To add one, write a function and list it in `METRICS`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from lnrc.utils.arrays import Floats, Labels

Scores = dict[str, float]
"""The value of each metric, by its name."""


class Predictions(NamedTuple):
    """For each pair: whether it is a match, whether it is called one, and the log-odds of one."""

    actual: NDArray[np.bool_]
    predicted: NDArray[np.bool_]
    log_odds: Floats


def accuracy(p: Predictions) -> float:
    """Return the share of pairs that are classified correctly."""
    return float((p.predicted == p.actual).mean())


def f1(p: Predictions) -> float:
    """Return the harmonic mean of precision and recall."""
    return float(2 * (p.predicted & p.actual).sum() / max(1, p.predicted.sum() + p.actual.sum()))


def balanced_accuracy(p: Predictions) -> float:
    """Return the mean recall of the classes that occur."""
    return float(np.mean([(p.predicted[p.actual == c] == c).mean() for c in np.unique(p.actual)]))


def auc(p: Predictions) -> float:
    """Return the area under the ROC curve, or a half if there is a single class."""
    return 0.5 if p.actual.all() or not p.actual.any() else roc_auc_score(p.actual, p.log_odds)


def log_loss(p: Predictions) -> float:
    """Return the mean cross-entropy, in nats."""
    return float(np.logaddexp(0, np.where(p.actual, -p.log_odds, p.log_odds), dtype=float).mean())


class Metric(NamedTuple):
    """A metric's function, its name in a table, and whether it is a loss and not a share."""

    compute: Callable[[Predictions], float]
    title: str
    is_loss: bool = False

    def shown(self, value: float) -> float:
        """Return a value as tables show it: a share in percent, and a loss as it is."""
        return value if self.is_loss else 100 * value

    def format(self, value: float) -> str:
        """Print a value that `shown` has given."""
        return f"{value:.4f}" if self.is_loss else f"{value:.2f}"

    @property
    def heading(self) -> str:
        """The title with its unit."""
        return self.title + " (%)" * (not self.is_loss)

    def ranking(self, values: Sequence[float | None]) -> list[int]:
        """List positions from the best value down. Ties go to the earlier, and None is left out."""
        sign = 1 if self.is_loss else -1
        return [i for _, i in sorted((sign * v, i) for i, v in enumerate(values) if v is not None)]

    def best(self, values: Sequence[float | None]) -> int | None:
        """Find the position of the first best value."""
        return next(iter(self.ranking(values)), None)


METRICS = {
    "accuracy": Metric(accuracy, "accuracy"),
    "balanced_accuracy": Metric(balanced_accuracy, "balanced accuracy"),
    "f1": Metric(f1, "F1"),
    "auc": Metric(auc, "AUC"),
    "log_loss": Metric(log_loss, "log-loss", is_loss=True),
}
"""What every run records, a search can choose by, and a table can show."""


def score(log_odds: Floats, labels: Labels) -> Scores | None:
    """Compute every metric. Returns None if there is no pair, or a log-odds is not finite."""
    if not (len(labels) and np.isfinite(log_odds).all()):
        return None
    p = Predictions(labels == 1, log_odds > 0, log_odds)
    scores = {name: metric.compute(p) for name, metric in METRICS.items()}
    return scores | {"predicted_positives": float(p.predicted.mean())}
