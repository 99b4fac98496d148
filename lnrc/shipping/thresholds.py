"""Thresholds and scores. A probability at or above the threshold is a match."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import model_validator
from scipy.special import expit, logit
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from lnrc.config.settings import Settings
from lnrc.inference.model_folder import Quality, is_match
from lnrc.utils.arrays import Floats, Labels
from lnrc.utils.errors import LnrcError
from lnrc.utils.intervals import Rate
from lnrc.utils.metrics import METRICS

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
        if any(isinstance(value, float) and not 0 < value < 1 for value in given.values()):
            raise ValueError("A target must lie above 0 and below 1. Write 90% as 0.9.")
        return self

    @classmethod
    def of(cls, metric: str | None, precision: float | None, recall: float | None) -> Self:
        """Check a function's three keywords."""
        return cls.parse({"metric": metric, "target_precision": precision, "target_recall": recall})

    @property
    def target(self) -> float:
        """The precision or the recall that is asked for, or 0 if neither is."""
        return self.target_precision or self.target_recall or 0

    def or_for(self, metric: str) -> Self:
        """Return this aim, or if none is set, that of a search's metric."""
        is_open = self == Aim() and METRICS[metric].moves_threshold
        return self.of(metric, None, None) if is_open else self

    def describe(self) -> str:
        """Return the words that follow "chosen for"."""
        if self.target:
            return f"a {'precision' if self.target_precision else 'recall'} of {self.target:g}"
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
    """The pairs that it was chosen on."""
    points: list[OperatingPoint]
    reached: Rate | None = None
    """For a target: the estimated precision or recall, and its 95% interval."""

    @classmethod
    def at(cls, value: float, aim: Aim, against: str, found: Floats, labels: Labels) -> Self:
        """Tabulate a threshold beside some round ones. `found` has each pair's probability."""
        points = []
        for each in sorted({value, *_TABULATED}):
            called = labels[is_match(found, each)]
            precision, recall = float(called.mean()) if len(called) else None, called.sum()
            points.append(OperatingPoint(each, precision, float(recall / (labels.sum() or 1))))
        return cls(value, aim.describe(), against, points)

    def describe(self) -> str:
        """Say what it was chosen for, above a table of precision and recall by threshold."""
        lines = [f"Threshold {self.threshold:g}, chosen for {self.aim} on {self.against}"]
        if self.reached:
            lines.append("It reaches {:.1%} (95% interval: {:.1%} to {:.1%})".format(*self.reached))
        lines.append("  Threshold  Precision  Recall")
        for each in self.points:
            precision = "–" if each.precision is None else f"{each.precision:.1%}"
            mark = "  ← chosen" if each.threshold == self.threshold else ""
            lines.append(f"{each.threshold:>11.3f}{precision:>11}{each.recall:>8.1%}{mark}")
        return "\n".join(lines)


def measure(probabilities: Floats, labels: Labels, threshold: float) -> Quality:
    """Score probabilities against labels."""
    actual, predicted = labels == 1, is_match(probabilities, threshold)
    scores = precision_recall_fscore_support(actual, predicted, average="binary", zero_division=0)
    return Quality(
        pairs=len(labels),
        accuracy=(predicted == actual).mean(),
        **dict(zip(("precision", "recall", "f1"), scores, strict=False)),
        average_precision=average_precision_score(actual, probabilities) if actual.any() else 0,
        majority_accuracy=max(actual.mean(), 1 - actual.mean()),
        positives=actual.mean(),
    )


def best_threshold(probabilities: Floats, truth: Floats, metric: str | None) -> float:
    """Maximise a metric, or else accuracy. `truth` has each pair's chance of being a match.

    Each pair counts by degrees near the threshold, so that luck evens out.
    """
    if not 0 < truth.mean() < 1:
        raise LnrcError("A threshold needs matches and non-matches, and these have one class.")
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
