"""The base class of loggers."""

from collections.abc import Callable

from lnrc.search.cell_search import CellSearch
from lnrc.search.events import Attempt, Event, Outcome


class Logger:
    """Is told, in the driver, what happens in a sweep. Each hook does nothing unless overridden."""

    def on_event(self, attempt: Attempt, event: Event) -> None:
        """Note what a job has reported. Its attempt has taken that in already."""

    def on_end(self, attempt: Attempt, outcome: Outcome) -> None:
        """Note how a job has ended."""

    def on_cells(self, searches: list[CellSearch]) -> None:
        """Note the cells as the sweep begins, and later those that have moved on."""

    def on_tick(self, waiting_for: Callable[[], str] | None) -> None:
        """Redraw. This is called often, with a function that says what idle jobs wait for."""

    def close(self) -> None:
        """Release whatever the logger holds, once the sweep has ended for any reason."""
