"""Thresholds and scores. A probability at or above the threshold is a match."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import model_validator
from scipy.special import expit, logit
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from lnrc.config.settings import Settings
from lnrc.inference.model_folder import Quality
from lnrc.utils.arrays import Floats, Labels
from lnrc.utils.errors import LnrcError
from lnrc.utils.metrics import METRICS

_FEWEST_MATCHES = 10
_TABULATED = 0.1, 0.3, 0.5, 0.7, 0.9


class Aim(Settings):
    """What a threshold is to achieve: a metric's best value, or a precision, or a recall."""

    metric: Literal["accuracy", "balanced_accuracy", "f1"] | None = None
    target_precision: float | None = None
    target_recall: float | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = self.model_dump(exclude_none=True)
        if len(given) > 1:
            raise ValueError("Give only one of --metric, --target-precision and --target-recall.")
        if any(isinstance(value, float) and not 0 < value <= 1 for value in given.values()):
            raise ValueError("A target must lie above 0 and not above 1. Write 90% as 0.9.")
        return self

    @classmethod
    def of(cls, metric: str | None, precision: float | None, recall: float | None) -> Self:
        """Check a function's three keywords."""
        return cls.parse({"metric": metric, "target_precision": precision, "target_recall": recall})

    def or_for(self, metric: str) -> Self:
        """Return this aim, or if none is set, that of a search's metric."""
        is_open = self == Aim() and METRICS[metric].moves_threshold
        return self.of(metric, None, None) if is_open else self

    def describe(self) -> str:
        """Return the words that follow "chosen for"."""
        if self.target_precision:
            return f"a precision of {self.target_precision:g}"
        if self.target_recall:
            return f"a recall of {self.target_recall:g}"
        return METRICS[self.metric or "accuracy"].title


@dataclass(frozen=True)
class OperatingPoint:
    """The precision and the recall at one threshold. The first is None if nothing reaches it."""

    threshold: float
    precision: float | None
    recall: float


@dataclass(frozen=True)
class Threshold:
    """A model's threshold, what it was chosen for, and what other thresholds would give."""

    threshold: float
    aim: str
    against: str
    """What stood for the true labels."""
    points: list[OperatingPoint]

    @classmethod
    def at(cls, value: float, aim: Aim, against: str, probabilities: Floats, truth: Floats) -> Self:
        """Tabulate a threshold beside some round ones."""
        points = []
        for each in sorted({value, *_TABULATED}):
            called = truth[probabilities >= each]
            precision = float(called.mean()) if len(called) else None
            points.append(OperatingPoint(each, precision, float(called.sum() / (truth.sum() or 1))))
        return cls(value, aim.describe(), against, points)

    def describe(self) -> str:
        """Say what it was chosen for, above a table of precision and recall by threshold."""
        lines = [f"Threshold {self.threshold:g}, chosen for {self.aim} against {self.against}"]
        lines.append("  Threshold  Precision  Recall")
        for each in self.points:
            precision = "–" if each.precision is None else f"{each.precision:.1%}"
            mark = "  ← chosen" if each.threshold == self.threshold else ""
            lines.append(f"{each.threshold:>11.3f}{precision:>11}{each.recall:>8.1%}{mark}")
        return "\n".join(lines)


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


def threshold_for(probabilities: Floats, truth: Floats, aim: Aim) -> float:
    """Find the threshold for an aim. `truth` has each pair's chance of being a match."""
    if not 0 < truth.mean() < 1:
        raise LnrcError("A threshold needs matches and non-matches, and these have one class.")
    if not (aim.target_precision or aim.target_recall):
        return _best_for(probabilities, truth, aim.metric or "accuracy")
    thresholds, place = np.unique(-probabilities, return_inverse=True)
    found, called = np.bincount(place, truth).cumsum(), np.bincount(place).cumsum()
    recalls = found / found[-1]
    if aim.target_recall:
        return float(-thresholds[np.argmax(recalls >= aim.target_recall)])
    # A threshold must call ten pairs a match, or half the matches, since one is right by luck.
    precisions = np.where(called >= min(_FEWEST_MATCHES, found[-1] / 2), found / called, 0)
    if not len(enough := np.flatnonzero(precisions >= (aim.target_precision or 0))):
        best = len(precisions) - 1 - precisions[::-1].argmax()
        raise LnrcError(
            f"No threshold reaches {aim.describe()}, so nothing is saved. The best is "
            f"{int(1000 * precisions[best]) / 1000:.3f}, at a recall of {recalls[best]:.3f}. "
            "Lower --target-precision, or train on more pairs or with an --encoder."
        )
    return float(-thresholds[enough[-1]])


def _best_for(probabilities: Floats, truth: Floats, metric: str) -> float:
    """Maximise a metric. Each pair counts by degrees near the threshold, so that luck evens out."""
    log_odds = logit(probabilities.clip(1e-6, 1 - 1e-6))
    cuts = np.quantile(log_odds, np.linspace(0, 1, 201))
    cuts = np.union1d(cuts, np.linspace(cuts[0], cuts[-1], 101))
    width = 0.3 * (log_odds.std() + 1e-9) * len(truth) ** -0.2

    def score(cut: float) -> float:
        called = expit((log_odds - cut) / width)
        hits, rejections = called @ truth, (1 - called) @ (1 - truth)
        if metric == "f1":
            return float(hits / (called.sum() + truth.sum()))
        if metric == "balanced_accuracy":
            return float(hits / truth.sum() + rejections / (1 - truth).sum())
        return float(hits + rejections)

    return round(float(expit(max(cuts.tolist(), key=score))), 6)
