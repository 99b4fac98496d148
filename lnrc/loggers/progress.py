"""The progress display: a live table of the cells on a terminal, and a line a trial in a log."""

import logging
import time
from collections.abc import Callable, Sequence

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from lnrc.loggers.base import Logger
from lnrc.loggers.cell_table import overview_table, score_kind
from lnrc.search.cell_search import CellSearch
from lnrc.search.events import Attempt, Event, Outcome
from lnrc.search.plan import Cell
from lnrc.search.scheduler import Scheduler
from lnrc.store.cells import Trial
from lnrc.store.records import TableCell
from lnrc.store.results import CellStatus, Result, State
from lnrc.utils.formatting import format_duration, format_params
from lnrc.utils.metrics import METRICS

_REDRAW_SECONDS = 1
_LOG_SECONDS = 30
_SPARE_LINES = 6

_log = logging.getLogger(__name__)


class ProgressDisplay(Logger):
    """Shows the share of the work that is done, the time left, the trials, and cells that fail.

    `places` are the cells of a sweep's tables. Without them it shows the share of slow work alone.
    Work is the estimated cost of runs, and counts from 0 again in a sweep that is resumed.
    """

    def __init__(self, scheduler: Scheduler, places: Sequence[TableCell] = ()) -> None:
        self._scheduler, self._places = scheduler, [place for place in places if place.cell]
        self._console = Console(stderr=True, highlight=False, markup=False, emoji=False)
        self._live = Live(
            console=self._console, auto_refresh=False, redirect_stdout=False, transient=True
        )
        self._began: float | None = None
        self._ended_work = 0.0
        self._drawn, self._logged = 0.0, time.monotonic()
        self._waiting_for = ""
        self._trials_shown = {key: [*each.trials] for key, each in scheduler.searches.items()}

    def close(self) -> None:
        """Take the live table off the screen, and print how far the sweep has come."""
        self._live.stop()
        if self._places and self._began:
            self._console.print(" · ".join([f"{self._progress()[0]:.0%}", *self._counts()]))

    def on_event(self, attempt: Attempt, event: Event) -> None:
        """Start the clock with the first job."""
        self._began = self._began or time.monotonic()

    def on_end(self, attempt: Attempt, outcome: Outcome) -> None:
        """Count the work that a job has done."""
        self._ended_work += attempt.job.cost_of(attempt.examples - attempt.examples_at_start)

    def on_cells(self, searches: list[CellSearch]) -> None:
        """Name the trials that have ended, and the cells that have failed."""
        for search in searches:
            shown, self._trials_shown[search.key] = self._trials_shown[search.key], [*search.trials]
            for number, trial in enumerate(search.trials):
                if trial.state != "running" and trial not in shown[number : number + 1]:
                    self._show_trial(search.cell, number, trial)
            if self._places and (reason := self._scheduler.failed.get(search.key)):
                _log.error("%s: %s", search.cell.place.name, reason)

    def on_tick(self, waiting_for: Callable[[], str] | None) -> None:
        """Redraw, unless that was done a moment ago. A log gets a line only now and then."""
        now, is_idle = time.monotonic(), not self._scheduler.running
        if now - self._drawn < _REDRAW_SECONDS and (self._waiting_for or not is_idle):
            return
        before, self._drawn = self._waiting_for, now
        self._waiting_for = waiting_for() if waiting_for and is_idle else ""
        is_news = self._waiting_for not in ("", before) and not self._began
        if self._console.is_terminal:
            self._live.start()
            self._live.update(self._picture(), refresh=True)
        elif is_news or now - self._logged >= _LOG_SECONDS:
            self._logged = now
            self._console.print(self._summary(), soft_wrap=True)

    def _progress(self) -> tuple[float, float]:
        """Return the share of the work that is done, and the seconds left at the pace so far."""
        done, left = self._ended_work, self._scheduler.cost_left
        for attempt in self._scheduler.running.values():
            done += attempt.job.cost_of(attempt.examples - attempt.examples_at_start)
            left = max(0, left - attempt.job.cost_of(attempt.examples))
        seconds = left * (time.monotonic() - self._began) / done if self._began and done else 0
        return done / (done + left) if left else 1, seconds

    def _summary(self) -> str:
        share, seconds = self._progress()
        words = [f"{share:.0%}", *self._counts()]
        if running := len(self._scheduler.running):
            words.append(f"{running} running")
        if self._waiting_for:
            words.append(f"waiting for {self._waiting_for}")
        elif seconds:
            words.append(f"about {format_duration(seconds)} left")
        return " · ".join(words)

    def _picture(self) -> Group:
        line = Table.grid(padding=(0, 1))
        line.add_row(ProgressBar(1, self._progress()[0], width=16), Text(self._summary()))
        if not self._places:
            return Group(line)
        cells, room = self._cells(), max(1, self._console.height - _SPARE_LINES)
        if len(cells) > room:
            order = ["running", "failed", "incomplete", "pending", "done"]
            cells = sorted(cells, key=lambda cell: order.index(cell.state))[:room]
        table = overview_table(cells)
        for column in table.columns:
            column.no_wrap = True
        return Group(table, line)

    def _cells(self) -> list[CellStatus]:
        scheduler, cells, running = self._scheduler, [], self._scheduler.running_by_cell()
        for place in self._places:
            key, search = str(place.cell), scheduler.searches[str(place.cell)]
            ended: State = "done" if key in scheduler.done else "pending"
            state: State = "failed" if key in scheduler.failed else ended
            axes, metric = [*search.cell.space.axes], search.record.metric
            result = Result(place, state, trials=search.trials, searched=axes, metric=metric)
            cells.append(CellStatus.of(result, running[key], search.cell.search.selection))
        return cells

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

    def _show_trial(self, cell: Cell, number: int, trial: Trial) -> None:
        if not trial.error and (self._console.is_terminal or not self._places):
            return
        words, metric = [f"trial {number} {trial.state}"], METRICS[cell.search.metric]
        if trial.value is not None:
            kind = score_kind(cell.search.selection)
            words.append(f"{kind} {metric.title} {metric.format(metric.shown(trial.value))}")
        if searched := {k: v for k, v in trial.params.items() if k in cell.space.axes}:
            words.append(format_params(searched))
        if trial.error:
            words.append(trial.error)
        self._console.print(f"{cell.place.name}: {' · '.join(words)}", soft_wrap=True)
