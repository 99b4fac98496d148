"""The metrics of a binary classifier. To add one, write a function and list it in `METRICS`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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


def precision(p: Predictions) -> float:
    """Return the share of the predicted matches that are real."""
    return float((p.predicted & p.actual).sum() / max(1, p.predicted.sum()))


def recall(p: Predictions) -> float:
    """Return the share of the real matches that are found."""
    return float((p.predicted & p.actual).sum() / max(1, p.actual.sum()))


def f1(p: Predictions) -> float:
    """Return the harmonic mean of precision and recall."""
    return float(2 * (p.predicted & p.actual).sum() / max(1, p.predicted.sum() + p.actual.sum()))


METRICS: dict[str, Callable[[Predictions], float]] = {"accuracy": accuracy, "f1": f1}
"""What every run records."""


def score(log_odds: Floats, labels: Labels) -> Scores | None:
    """Compute every metric. Returns None if there is no pair, or a log-odds is not finite."""
    if not (len(labels) and np.isfinite(log_odds).all()):
        return None
    p = Predictions(labels == 1, log_odds > 0, log_odds)
    scores = {name: metric(p) for name, metric in METRICS.items()}
    return scores | {"predicted_positives": float(p.predicted.mean())}
