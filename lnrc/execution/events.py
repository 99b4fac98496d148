"""What a worker reports to the driver about the job that it trains."""

from dataclasses import dataclass
from typing import Literal

from lnrc.store.records import Epoch
from lnrc.training.hardware import is_out_of_gpu_memory
from lnrc.utils.errors import InterruptionError, explain


class FolderError(InterruptionError):
    """The sweep folder cannot be read or written, which stops the whole sweep."""


class OverdueError(InterruptionError):
    """An epoch has outlasted `resources.epoch_timeout`."""


class LostError(InterruptionError):
    """A part of the cluster was lost, through no fault of the job, so it is worth another try."""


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
    """An epoch's statistics, and whether a checkpoint was saved after it."""

    epoch: Epoch
    saved: bool


@dataclass(frozen=True)
class Printed:
    """Text for the run's log: what it wrote to standard output or error, or its traceback."""

    text: str


@dataclass(frozen=True)
class Notice:
    """A message for the user, at a level of `logging`. One that many jobs give is shown once."""

    level: int
    text: str


@dataclass(frozen=True)
class Failed:
    """The last report of a job that did not finish."""

    kind: Literal["error", "lost", "memory", "gpu memory", "folder", "machine"]
    """`folder` and `machine` stop the whole sweep, since any other job would fail alike."""
    reason: str

    @classmethod
    def of(cls, error: BaseException) -> "Failed":
        """Classify an error that a job raised."""
        text = str(error)
        if isinstance(error, FolderError):
            return cls("folder", text)
        if isinstance(error, LostError):
            return cls("lost", text)
        if isinstance(error, MemoryError) or "can't allocate memory" in text:
            return cls("memory", explain(error))
        if is_out_of_gpu_memory(error):
            return cls("gpu memory", explain(error))
        return cls("error", text if isinstance(error, OverdueError) else explain(error))

    @classmethod
    def overdue(cls, seconds: float) -> "Failed":
        """Return the failure of a job whose epoch outlasted its limit."""
        return cls("error", f"An epoch took longer than resources.epoch_timeout ({seconds:g} s).")


Event = Started | Stepped | EpochEnded | Printed | Notice | Failed
