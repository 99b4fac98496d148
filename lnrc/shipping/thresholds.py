"""Thresholds and scores. A probability at or above the threshold is a match."""

import numpy as np
from sklearn.metrics import (
    average_precision_score,
    precision_recall_curve,
    precision_recall_fscore_support,
)

from lnrc.inference.model_folder import Quality
from lnrc.utils.arrays import Floats, Labels
from lnrc.utils.errors import LnrcError

_FEWEST_MATCHES = 10


def measure(probabilities: Floats, labels: Labels, threshold: float) -> Quality:
    """Score probabilities against labels."""
    actual = labels == 1
    predicted = probabilities >= threshold
    scores = precision_recall_fscore_support(actual, predicted, average="binary", zero_division=0)
    return Quality(
        pairs=len(labels),
        accuracy=(predicted == actual).mean(),
        **dict(zip(("precision", "recall", "f1"), scores, strict=False)),
        average_precision=average_precision_score(actual, probabilities) if actual.any() else 0,
        majority_accuracy=max(actual.mean(), 1 - actual.mean()),
        positives=actual.mean(),
    )


def threshold_for(probabilities: Floats, labels: Labels, wanted: float) -> float:
    """Find the lowest threshold with the wanted precision, or raise with the best that there is.

    A threshold must call ten pairs a match, or half the matches, since one pair is right by luck.
    """
    if not labels.any():
        raise LnrcError("No dev pair is a match, so precision cannot be measured. Give --dev some.")
    precisions, recalls, thresholds = precision_recall_curve(labels, probabilities)
    called = len(labels) - np.searchsorted(np.sort(probabilities), thresholds)
    precisions = precisions[:-1] * (called >= min(_FEWEST_MATCHES, labels.sum() / 2))
    if precisions[best := precisions.argmax()] < wanted:
        raise LnrcError(
            f"No threshold reaches a precision of {wanted:g} on the dev labels, so nothing is "
            f"saved. The best is {int(1000 * precisions[best]) / 1000:.3f}, at a recall of "
            f"{recalls[best]:.3f}. Wrong labels cap what can be measured: give checked pairs as "
            "--dev, or lower --target-precision."
        )
    return float(thresholds[np.argmax(precisions >= wanted)])
