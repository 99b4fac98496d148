"""Synchronous successive halving (Jamieson and Talwalkar 2016).

All trials of a batch reach a rung before any is pruned, so timing decides nothing.
"""

from collections.abc import Mapping

from lnrc.store.cells import Trial, rank_trials

RUNGS = 0.25, 0.5
"""The shares of a run's own examples at which trials are compared."""

BATCH = 9
"""The trials that are compared, unless `search.parallel` says otherwise."""

EXPECTED_SHARE = 0.55
"""About how much of its length a trial trains for, on average."""


def survivors(trials: Mapping[int, Trial], metric: str) -> list[int]:
    """Return the better half of some trials, by number. Trial 0, the default, always goes on."""
    numbers = sorted(trials)
    ranking = rank_trials([trials[number] for number in numbers], metric)
    better = {numbers[position] for position in ranking[: max(1, len(numbers) // 2)]}
    return [number for number in numbers if number in better or number == 0]
