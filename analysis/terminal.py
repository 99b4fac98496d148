"""The result tables, for a terminal."""

from collections.abc import Iterator

from rich.table import Column, Table
from rich.text import Text

from lnrc.analysis.tables import ONE_SEED, build_grids, build_table
from lnrc.analysis.view import View


def terminal_tables(view: View) -> Iterator[Table | Text]:
    """Yield each data set's title and block. Cells are `Text`, in which rich reads no markup."""
    rules = dict.fromkeys(f"the {each.search.selection} rule" for each in view.sweeps.values())
    grids = build_grids(view)
    for table in (build_table(number, view, grids) for number in (1, 2)):
        for block in table.blocks:
            yield Text(
                f"\n{block.title}: {table.title}, chosen by {' and '.join(rules)}", style="bold"
            )
            rates = (Column(Text(rate), justify="right", no_wrap=True) for rate in block.headings)
            shown = Table(table.corner, *rates, box=None, pad_edge=False)
            for row in block.rows:
                cells = (Text(each.ours, style="bold" if each.bold else "") for each in row.cells)
                shown.add_row(Text(row.title), *cells)
            yield shown
        yield from (
            Text(note, "dim") for note in table.notes if note[0] in "↑°†‡§¶" or note == ONE_SEED
        )
