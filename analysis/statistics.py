"""What is said of a cell's seeds."""

import statistics
from dataclasses import dataclass

from lnrc.store.results import Result

_ONE_CLASS = 0.005


@dataclass(frozen=True)
class Summary:
    """Test accuracy in percent. One seed has no spread."""

    mean: float
    spread: float | None
    """The sample standard deviation over seeds."""
    seeds: int
    one_class: bool
    """Whether some seed's network gives nearly all test pairs the same label."""


def summarise(result: Result) -> Summary | None:
    """Sum up a cell, if it is done."""
    if not result.scores:
        return None
    accuracies = [100 * scores.accuracy for scores in result.scores]
    return Summary(
        mean=statistics.fmean(accuracies),
        spread=statistics.stdev(accuracies) if len(accuracies) > 1 else None,
        seeds=len(accuracies),
        one_class=any(
            not _ONE_CLASS < scores.predicted_positives < 1 - _ONE_CLASS for scores in result.scores
        ),
    )
