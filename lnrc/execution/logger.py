"""The base class of whatever watches a sweep, such as the progress display and TensorBoard."""

from collections.abc import Callable

from lnrc.search.job import Job
from lnrc.store.records import Epoch, RunRecord


class Logger:
    """Is told, in the driver, what happens to jobs. Each hook does nothing unless overridden."""

    def on_start(self, job: Job, earlier_epochs: list[Epoch]) -> None:
        """Note that a job has begun, after the epochs of its checkpoint."""

    def on_progress(self, job: Job, examples: int) -> None:
        """Note how many examples a job has trained on so far."""

    def on_epoch(self, job: Job, number: int, epoch: Epoch) -> None:
        """Note an epoch of a job. The first has the number 1."""

    def on_end(self, job: Job, record: RunRecord | None) -> None:
        """Note that a job has ended, with its record if it finished."""

    def on_tick(self, waiting_for: Callable[[], str] | None) -> None:
        """Redraw. This is called often, with a function that says what idle jobs wait for."""
