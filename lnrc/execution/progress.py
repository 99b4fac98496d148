"""The one progress display: a live line on a terminal, and a line now and then in a log."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from lnrc.execution.events import Event, Started, Stepped
from lnrc.execution.logger import Logger
from lnrc.search.job import Job
from lnrc.search.scheduler import Scheduler
from lnrc.store.records import RunRecord, TableCell

_TERMINAL_SECONDS = 1
_LOG_SECONDS = 30
_PATIENCE = 20

_log = logging.getLogger(__name__)


class ProgressDisplay(Logger):
    """Shows the share of the work that is done, the time left, and each cell that fails.

    Without `places`, the cells of a sweep's tables, it counts no cells and logs only slow work.
    """

    def __init__(self, scheduler: Scheduler, places: Sequence[TableCell] = ()) -> None:
        self._scheduler, self._places = scheduler, [place for place in places if place.cell]
        self._console = Console(stderr=True, highlight=False)
        self._live = Live(
            console=self._console, auto_refresh=False, redirect_stdout=False, transient=not places
        )
        self._under_way: dict[str, float] = {}
        self._cost_done = 0.0
        self._began: float | None = None
        self._active = self._shown = time.monotonic()
        self._failures_shown: set[str] = set()
        self._show_failures()

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        if self._places:
            self._show()
        return self

    def __exit__(self, *error: object) -> None:
        self._under_way.clear()
        if self._places:
            self._show()
        self._live.stop()

    def on_assign(self, job: Job) -> None:
        """Count a job as running."""
        self._began = self._began or time.monotonic()
        self._under_way[job.key] = 0

    def on_event(self, job: Job, event: Event) -> None:
        """Count the work that a job has done."""
        match event:
            case Started(epochs):
                examples = sum(epoch.examples for epoch in epochs)
                self._under_way[job.key] = job.cost.total * examples / job.examples
            case Stepped(examples):
                cost = job.cost.total * examples / job.examples
                self._cost_done += cost - self._under_way[job.key]
                self._under_way[job.key] = cost

    def on_end(self, job: Job, record: RunRecord | None) -> None:
        """Count a job as ended, and name the cells that failed with it."""
        self._under_way.pop(job.key, None)
        self._active = time.monotonic()
        self._show_failures()

    def on_tick(self, waiting_for: Callable[[], str] | None) -> None:
        """Redraw, unless that was done a moment ago."""
        pause = _TERMINAL_SECONDS if self._console.is_terminal else _LOG_SECONDS
        if time.monotonic() - self._shown >= pause:
            self._show(waiting_for)

    def _show_failures(self) -> None:
        for key, reason in self._scheduler.failed.items():
            if self._places and key not in self._failures_shown:
                self._failures_shown.add(key)
                _log.error("%s: %s", self._scheduler.cells[key].place.name, reason)

    def _show(self, waiting_for: Callable[[], str] | None = None) -> None:
        self._shown = time.monotonic()
        left = max(0.0, self._scheduler.cost_left - sum(self._under_way.values()))
        share = self._cost_done / max(self._cost_done + left, 1)
        words = [f"{share:.0%}", *self._counts()]
        if self._under_way:
            words.append(f"{len(self._under_way)} running")
        if not self._under_way and waiting_for and self._shown - self._active > _PATIENCE:
            words.append(f"waiting for {waiting_for()}")
        elif self._began is None:
            words.append("starting")
        elif self._cost_done and left:
            seconds = left * (self._shown - self._began) / self._cost_done
            words.append(f"about {duration(seconds)} left")
        if self._console.is_terminal:
            line = Table.grid(padding=(0, 1))
            line.add_row(ProgressBar(total=1, completed=share, width=16), " · ".join(words))
            self._live.update(line, refresh=True)
        else:
            self._console.print(" · ".join(words), soft_wrap=True)

    def _counts(self) -> list[str]:
        cells = [place.cell for place in self._places if not place.varies]
        points = [place.cell for place in self._places if place.varies]
        words = [
            f"{sum(key in self._scheduler.done for key in keys)}/{len(keys)} {noun}"
            for keys, noun in ((cells, "cells"), (points, "points"))
            if keys
        ]
        if failed := sum(place.cell in self._scheduler.failed for place in self._places):
            words.append(f"{failed} failed")
        return words


def duration(seconds: float) -> str:
    """Format an estimated time, rounded to five seconds or to a minute."""
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
