"""The table of a sweep's cells that `lnrc status` and the live display show."""

from collections.abc import Sequence

from rich.table import Column, Table
from rich.text import Text

from lnrc.store.results import CellStatus
from lnrc.utils.formatting import format_params
from lnrc.utils.metrics import METRICS


def overview_table(cells: Sequence[CellStatus]) -> Table:
    """Lay cells out for a terminal. Names are `Text`, so that rich reads no markup in them."""
    metric = METRICS[cells[0].metric if cells else "accuracy"]
    headings = "Done", "Running", "Pruned", "Failed", f"Dev {metric.title}"
    numbers = (Column(heading, justify="right", no_wrap=True) for heading in headings)
    table = Table("Cell", "State", *numbers, "Best parameters", box=None, pad_edge=False)
    for cell in cells:
        best = "" if cell.best is None else metric.format(metric.shown(cell.best))
        counts = (str(count or "") for count in (cell.done, cell.running, cell.pruned, cell.failed))
        style = {"failed": "red", "incomplete": "red", "running": "cyan", "pending": "dim"}.get(
            cell.state
        )
        texts = cell.name, cell.state, *counts, best, format_params(cell.params)
        table.add_row(*map(Text, texts), style=style)
    return table
