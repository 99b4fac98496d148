"""Thresholds and scores. A probability at or above the threshold is a match."""

import logging

import numpy as np
from scipy.special import logit
from sklearn.metrics import average_precision_score, precision_recall_curve

from lnrc.inference.model_folder import Quality
from lnrc.utils import metrics
from lnrc.utils.arrays import Floats, Labels

_log = logging.getLogger(__name__)


def measure(probabilities: Floats, labels: Labels, threshold: float) -> Quality:
    """Score probabilities against labels."""
    actual = labels == 1
    found = metrics.Predictions(actual, probabilities >= threshold, logit(probabilities))
    return Quality(
        pairs=len(labels),
        accuracy=metrics.accuracy(found),
        f1=metrics.f1(found),
        precision=metrics.precision(found),
        recall=metrics.recall(found),
        average_precision=average_precision_score(actual, probabilities) if actual.any() else 0,
        majority_accuracy=max(actual.mean(), 1 - actual.mean()),
        positives=actual.mean(),
    )


def threshold_for(probabilities: Floats, labels: Labels, wanted: float) -> float:
    """Find the lowest threshold with the wanted precision, or else the most precise."""
    if not labels.any():
        _log.warning("No dev pair is a match, so precision cannot be measured. Give more pairs.")
        return 0.5
    precisions, _, thresholds = precision_recall_curve(labels, probabilities)
    if (best := precisions[:-1].max()) < wanted:
        _log.warning(
            "No threshold reaches a precision of %g on the dev labels; the best is %.3f. "
            "Wrong labels among them cap what can be measured.",
            wanted,
            best,
        )
    return float(thresholds[np.argmax(precisions[:-1] >= min(wanted, best))])
