"""The record of a cell's search: its trials and its winner. It is `cells/KEY.json` in a folder."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from lnrc.config.settings import Params, Record
from lnrc.utils.metrics import METRICS


class Trial(Record):
    """One suggestion of a search. Scores are means over its seeds, and costs are sums."""

    params: Params
    trainings: list[str] = Field(default_factory=list)
    """The keys of its runs, one for each seed."""
    state: Literal["running", "complete", "pruned", "diverged", "failed"]
    value: float | None = None
    """The search's metric as the selection rule has it, at the best epoch so far."""
    tie_break: float = 0.0
    """The log-loss there. Of trials with one `value`, the one with the lowest is the better."""
    best_true_scores: dict[int, float] = Field(default_factory=dict)
    """By seed, the best true dev score of any of its epochs. It reaches no choice."""
    error: str | None = None
    """Why a trial has failed."""
    pruned_at: float | None = None
    """The share of its length after which it was pruned."""
    curve: list[float | None] = Field(default_factory=list)
    """The metric after each epoch, on the first seed."""
    epochs: int | None = None
    examples_seen: int | None = None
    seconds: float | None = None


def rank_trials(trials: Sequence[Trial], metric: str) -> list[int]:
    """List the positions of the trials that have a value, from the best down."""
    return METRICS[metric].ranking([t.value for t in trials], [t.tie_break for t in trials])


def best_trial(trials: Sequence[Trial], metric: str) -> Trial | None:
    """Find the best of the trials that are complete."""
    ranked = (trials[position] for position in rank_trials(trials, metric))
    return next((trial for trial in ranked if trial.state == "complete"), None)


class Choice(Record):
    """The best of the first `trials` suggestions, and its run's key for each seed.

    It may hold more seeds than the present spec asks for.
    """

    trials: int
    params: Params
    trainings: dict[int, str]
    defaults: dict[int, str] = Field(default_factory=dict)
    """The same for the first trial, on the seeds that the search did not choose on."""

    def with_seeds_of(self, other: "Choice") -> "Choice":
        """Add the runs that another choice of the same winner has on other seeds."""
        trainings, defaults = other.trainings | self.trainings, other.defaults | self.defaults
        return self.model_copy(update={"trainings": trainings, "defaults": defaults})


class TimedOut(Record):
    """A search of `budget` trials that ran out of its `seconds` after it had begun `trials`."""

    seconds: float
    budget: int
    trials: int


class CellRecord(Record):
    """How far a cell has come. It may hold more trials than the present spec asks for."""

    recipe: dict[str, Any]
    trials: list[Trial] = Field(default_factory=list)
    choice: Choice | None = None
    error: str | None = None
    timed_out: TimedOut | None = None
    warm_ups: dict[int, str] = Field(default_factory=dict)
    """By seed, the key of the run whose loss table all trials read: Standard at its defaults."""

    inherited: Params = Field(default_factory=dict)
    """For a row with `from`, the other row's winner on which these trials are built."""

    @property
    def metric(self) -> str:
        """What the search chooses by."""
        return str(self.recipe.get("metric", "accuracy"))

    @property
    def winners(self) -> set[str]:
        """The runs whose weights are kept: those chosen, and the best trial so far."""
        leader = best_trial(self.trials, self.metric)
        return {
            *(leader.trainings if leader else ()),
            *(self.choice.trainings.values() if self.choice else ()),
        }

    def runs_after(self, trials: int) -> dict[int, str]:
        """Return the keys of the winner's runs by seed, if it was chosen from so many trials."""
        return self.choice.trainings if self.choice and self.choice.trials == trials else {}

    def chose_alike(self, other: "CellRecord") -> bool:
        """Whether this record and another of the same cell have one winner."""
        return bool(self.choice and other.choice and self.choice.params == other.choice.params)

    def with_seeds_of(self, other: "CellRecord") -> "CellRecord":
        """Add the runs of a record that has trained the same winner on other seeds."""
        assert self.choice is not None
        assert other.choice is not None
        choice, warm_ups = self.choice.with_seeds_of(other.choice), other.warm_ups | self.warm_ups
        return self.model_copy(update={"choice": choice, "warm_ups": warm_ups})
