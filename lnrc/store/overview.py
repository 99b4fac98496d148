"""A line on each cell of a sweep, as `lnrc status` and the live display show it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from rich.table import Column, Table
from rich.text import Text

from lnrc.config.settings import Params
from lnrc.store.cells import Trial
from lnrc.utils.formatting import format_params
from lnrc.utils.metrics import METRICS


@dataclass(frozen=True)
class CellStatus:
    """A cell's trials by their state, and the best of them so far."""

    name: str
    state: str
    done: int
    pruned: int
    running: int
    """Its runs that a worker has now, be they trials, warm-ups or the winner's seeds."""
    metric: str
    best: float | None
    """The metric on the noisy dev labels."""
    params: Params
    """The best trial's values of what is searched."""

    @classmethod
    def of(
        cls,
        name: str,
        state: str,
        trials: Sequence[Trial],
        searched: Sequence[str],
        metric: str,
        running: int,
    ) -> Self:
        """Sum up a cell's trials."""
        states = Counter(trial.state for trial in trials)
        best = METRICS[metric].best([None if t.state == "pruned" else t.value for t in trials])
        leader = None if best is None else trials[best]
        params = {key: leader.params[key] for key in searched} if leader else {}
        counts = (
            states["complete"] + states["diverged"] + states["failed"],
            states["pruned"],
            running,
        )
        state = "running" if running and state == "pending" else state
        return cls(name, state, *counts, metric, leader.value if leader else None, params)


def overview_table(cells: Sequence[CellStatus]) -> Table:
    """Lay cells out for a terminal. Names are `Text`, so that rich reads no markup in them."""
    metric = METRICS[cells[0].metric if cells else "accuracy"]
    headings = "Done", "Running", "Pruned", f"Dev {metric.title}"
    numbers = (Column(heading, justify="right", no_wrap=True) for heading in headings)
    table = Table("Cell", "State", *numbers, "Best parameters", box=None, pad_edge=False)
    for cell in cells:
        best = "" if cell.best is None else metric.format(metric.shown(cell.best))
        counts = (str(count or "") for count in (cell.done, cell.running, cell.pruned))
        style = {"failed": "red", "running": "cyan", "pending": "dim"}.get(cell.state)
        texts = cell.name, cell.state, *counts, best, format_params(cell.params)
        table.add_row(*map(Text, texts), style=style)
    return table
