"""The base class of whatever watches a sweep, such as the progress display and TensorBoard."""

from collections.abc import Callable

from lnrc.execution.events import Event
from lnrc.search.job import Job
from lnrc.store.records import RunRecord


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
