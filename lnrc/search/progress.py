"""The one progress display: a live line on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from lnrc.search.job import Job
from lnrc.search.schedule import Schedule

_TERMINAL_SECONDS = 1
_LOG_SECONDS = 30
_PATIENCE = 20


class Progress:
    """The time left is the work left, at the rate of this run so far."""

    def __init__(self, schedule: Schedule) -> None:
        self.waiting_for: Callable[[], str] | None = None
        """Says what is missing, when no trial has run for a while."""
        self._active = time.monotonic()
        self._schedule = schedule
        self._console = Console(stderr=True, highlight=False)
        self._live = Live(console=self._console, auto_refresh=False, redirect_stdout=False)
        self._under_way: dict[str, float] = {}
        self._work_done = 0.0
        self._began: float | None = None
        self._shown = -float("inf")

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        self.refresh()
        return self

    def __exit__(self, *error: object) -> None:
        self._under_way.clear()
        self._show()
        self._live.stop()

    def start(self, job: Job, examples: int) -> None:
        """Note that a worker has begun a job, with the examples that an earlier run had seen."""
        self._began = self._began or time.monotonic()
        self._under_way[job.key] = job.work.total * examples / job.examples

    def advance(self, job: Job, examples: int) -> None:
        """Note an epoch of a job."""
        work = job.work.total * examples / job.examples
        self._under_way[job.key] += work
        self._work_done += work

    def end(self, job: Job) -> None:
        """Note that a job has ended, in whichever way."""
        self._under_way.pop(job.key, None)
        self._active = time.monotonic()

    def refresh(self) -> None:
        """Redraw, unless that was done a moment ago."""
        pause = _TERMINAL_SECONDS if self._console.is_terminal else _LOG_SECONDS
        if time.monotonic() - self._shown >= pause:
            self._show()

    def _show(self) -> None:
        self._shown = time.monotonic()
        left = max(0.0, self._schedule.work_left - sum(self._under_way.values()))
        share = self._work_done / max(self._work_done + left, 1)
        words = [f"{share:.0%}", *self._counts()]
        if self._under_way:
            words.append(f"{len(self._under_way)} running")
        if not self._under_way and self.waiting_for and self._shown - self._active > _PATIENCE:
            words.append(f"waiting for {self.waiting_for()}")
        elif self._began is None:
            words.append("starting")
        elif self._work_done and left:
            seconds = left * (self._shown - self._began) / self._work_done
            words.append(f"about {duration(seconds)} left")
        if self._console.is_terminal:
            line = Table.grid(padding=(0, 1))
            line.add_row(ProgressBar(total=1, completed=share, width=16), " · ".join(words))
            self._live.update(line, refresh=True)
        else:
            self._console.print(" · ".join(words), soft_wrap=True)

    def _counts(self) -> list[str]:
        places = [place for place in self._schedule.plan.manifest.places if place.cell]
        cells = [place.cell for place in places if not place.varies]
        points = [place.cell for place in places if place.varies]
        words = [
            f"{sum(key in self._schedule.done for key in keys)}/{len(keys)} {noun}"
            for keys, noun in ((cells, "cells"), (points, "points"))
            if keys
        ]
        if failed := sum(place.cell in self._schedule.failed for place in places):
            words.append(f"{failed} failed")
        return words


def duration(seconds: float) -> str:
    """Round a time to what an estimate can bear."""
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
