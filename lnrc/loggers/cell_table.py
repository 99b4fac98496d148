"""The table of a sweep's cells that `lnrc status` and the live display show."""

from collections.abc import Sequence

from rich.table import Column, Table
from rich.text import Text

from lnrc.store.results import CellStatus
from lnrc.utils.formatting import format_params
from lnrc.utils.metrics import METRICS

_STYLES = {"failed": "red", "incomplete": "red", "running": "cyan", "pending": "dim"}


def score_kind(selection: str) -> str:
    """Name a selection rule's score: one against the dev labels, or an estimate of the true one."""
    return "dev" if selection == "labels" else "estimated"


def overview_table(cells: Sequence[CellStatus]) -> Table:
    """Lay cells out for a terminal. Names are `Text`, so that rich reads no markup in them."""
    metric = METRICS[cells[0].metric if cells else "accuracy"]
    kind = score_kind(cells[0].selection if cells else "labels")
    headings = "Done", "Running", "Pruned", "Failed", f"{kind.capitalize()} {metric.title}"
    numbers = (Column(heading, justify="right", no_wrap=True) for heading in headings)
    table = Table("Cell", "State", *numbers, "Best parameters", box=None, pad_edge=False)
    for cell in cells:
        best = "" if cell.best is None else metric.format(metric.shown(cell.best))
        counts = (str(count or "") for count in (cell.done, cell.running, cell.pruned, cell.failed))
        texts = cell.name, cell.state, *counts, best, format_params(cell.params)
        table.add_row(*map(Text, texts), style=_STYLES.get(cell.state))
    return table
