"""What a worker reports about its job, how the job can end, and the attempt that sums those up."""

import time
from dataclasses import dataclass, field
from typing import Literal

from lnrc.search.job import Job
from lnrc.store.folder import RunResult
from lnrc.store.records import Epoch, PausedRun


@dataclass(frozen=True)
class Started:
    """A job is ready for its first step, after the epochs of its checkpoint."""

    earlier_epochs: list[Epoch]


@dataclass(frozen=True)
class Stepped:
    """How many examples the job has trained on so far."""

    examples: int


@dataclass(frozen=True)
class EpochEnded:
    """An epoch's statistics, and the checkpoint after it if one was due, as it is at a rung."""

    epoch: Epoch
    checkpoint: bytes | None


@dataclass(frozen=True)
class Printed:
    """Text for the run's log: its settings, what it has printed, or its traceback."""

    text: str


@dataclass(frozen=True)
class Notice:
    """A message for the user, at a level of `logging`. One that many jobs give is shown once."""

    level: int
    text: str


@dataclass(frozen=True)
class Failed:
    """A job has ended with no result."""

    kind: Literal["error", "lost", "memory", "gpu memory", "dead gpu", "machine"]
    """`dead gpu` is an error after which its process cannot use the GPU again. `machine` stops
    the whole sweep, since any other job would fail alike."""
    reason: str

    @classmethod
    def overdue(cls, seconds: float) -> "Failed":
        """Return the failure of a job whose epoch outlasted its limit."""
        return cls("error", f"An epoch took longer than resources.epoch_timeout ({seconds:g} s).")


Event = Started | Stepped | EpochEnded | Printed | Notice
Outcome = RunResult | PausedRun | Failed


@dataclass
class Attempt:
    """A job that a worker has now, as its events describe it. Times are of `time.monotonic`."""

    job: Job
    epochs: list[Epoch] = field(default_factory=list)
    examples: int = 0
    """Like `epochs`, this includes those of the checkpoint that it started from."""
    examples_at_start: int = 0
    has_saved_an_epoch: bool = False
    heard_at: float = field(default_factory=time.monotonic)
    epoch_began_at: float = field(default_factory=time.monotonic)

    def update(self, event: Event) -> None:
        """Take in an event."""
        self.heard_at = time.monotonic()
        match event:
            case Started(epochs):
                self.epochs = [*epochs]
                self.examples = self.examples_at_start = sum(epoch.examples for epoch in epochs)
            case Stepped(examples):
                self.examples = examples
            case EpochEnded(epoch, checkpoint):
                self.epochs.append(epoch)
                self.has_saved_an_epoch |= checkpoint is not None
                self.epoch_began_at = self.heard_at
