"""The events that a worker reports about its job, and the base class of the loggers of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from lnrc.search.job import Job
from lnrc.store.records import Epoch, RunRecord
from lnrc.training.hardware import has_killed_gpu, is_out_of_gpu_memory
from lnrc.utils.errors import explain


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

    kind: Literal["error", "lost", "memory", "gpu memory", "dead gpu", "folder", "machine"]
    """`dead gpu` is an error after which its process cannot use the GPU again. `folder` and
    `machine` stop the whole sweep, since any other job would fail alike."""
    reason: str

    @classmethod
    def of(cls, error: BaseException) -> "Failed":
        """Classify an error that a job raised."""
        if isinstance(error, JobError):
            return error.failure
        if has_killed_gpu(error):
            return cls("dead gpu", explain(error))
        if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
            return cls("memory", explain(error))
        return cls("gpu memory" if is_out_of_gpu_memory(error) else "error", explain(error))

    @classmethod
    def overdue(cls, seconds: float) -> "Failed":
        """Return the failure of a job whose epoch outlasted its limit."""
        return cls("error", f"An epoch took longer than resources.epoch_timeout ({seconds:g} s).")


class JobError(Exception):
    """Ends a job for a cause outside its own code, such as a full disk or a lost node."""

    def __init__(self, failure: Failed) -> None:
        super().__init__(failure.reason)
        self.failure = failure


Event = Started | Stepped | EpochEnded | Printed | Notice | Failed


class Logger:
    """Is told, in the driver, what happens to jobs. Each hook does nothing unless overridden."""

    def on_assign(self, job: Job) -> None:
        """Note that a worker has been given a job."""

    def on_event(self, job: Job, event: Event) -> None:
        """Note what a job has reported."""

    def on_end(self, job: Job, record: RunRecord | None) -> None:
        """Note that a job has ended, with its record if it finished."""

    def on_tick(self, waiting_for: Callable[[], str] | None) -> None:
        """Redraw. This is called often, with a function that says what idle jobs wait for."""

    def close(self) -> None:
        """Release whatever the logger holds, once the sweep has ended for any reason."""
