"""A training that has yet to run, in a form that is small enough to send to a worker."""

from dataclasses import dataclass

from lnrc.methods.base import Method
from lnrc.training.training import Conditions


@dataclass(frozen=True)
class Job:
    """The corpus and the loss table are named, not held: both come from the object store."""

    key: str
    dataset: str
    corpus: str
    conditions: Conditions
    method: Method
    seed: int
    warm_up: str | None
    """The key of the training whose loss table the method reads."""
    is_warm_up: bool
    label: str
    examples: int
    work: float
    """The expected time, in units of one Standard step on one pair."""

    @property
    def name(self) -> str:
        """Say which training this is."""
        noise = f"{self.conditions.noise_rate * 100:g}% noise"
        return f"{self.dataset}, {noise}, {self.label}, seed {self.seed}"
