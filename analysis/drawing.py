"""What all pictures share. Lines differ by marker and dash, so each can be read in grey."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lnrc.store.records import Manifest, TableCell

_COLOURS = (
    "#1f4e79", "#d55e00", "#009e73", "#222222", "#cc79a7", "#b8860b", "#56a0d9", "#7b3294",
    "#a50f15",
)  # fmt: skip
_MARKERS = "osD^vP*Xhp<"
_DASHES = ("-", "--", ":", "-.")
_PANELS_ACROSS = 3
_LEGEND_ACROSS = 5


@dataclass(frozen=True)
class Picture:
    """A drawn picture. `name` is the stem of its files."""

    name: str
    title: str
    caption: str
    png: bytes
    pdf: bytes
    width: int
    """On a page, in pixels."""

    @classmethod
    def of(cls, name: str, title: str, caption: str, figure: matplotlib.figure.Figure) -> Self:
        """Add one legend for all panels, and save with no date, so that the bytes repeat."""
        _add_legend(figure)
        png, pdf = io.BytesIO(), io.BytesIO()
        figure.savefig(png, format="png", dpi=150, metadata={"Software": None})
        # Venues refuse Type 3 fonts, which are Matplotlib's default.
        with matplotlib.rc_context({"pdf.fonttype": 42}):
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return cls(
            name, title, caption, png.getvalue(), pdf.getvalue(), round(96 * figure.get_figwidth())
        )


def panels(
    titles: Sequence[str], across: int = _PANELS_ACROSS
) -> tuple[matplotlib.figure.Figure, list[Axes]]:
    """Make a figure with a titled panel for each title."""
    across = min(across, len(titles))
    down = -(-len(titles) // across)
    figure = matplotlib.figure.Figure((0.8 + 3.9 * across, 0.3 + 2.9 * down), layout="constrained")
    made = [figure.add_subplot(down, across, number) for number in range(1, len(titles) + 1)]
    for axes, title in zip(made, titles, strict=True):
        axes.set_title(title, fontsize=10, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="0.9")
        axes.set_axisbelow(True)
    return figure, made


def paired_panels(
    titles: Sequence[str], x_label: str, *y_labels: str
) -> tuple[matplotlib.figure.Figure, list[tuple[Axes, Axes]]]:
    """Make a row of two panels for each title, over whole numbers such as epochs."""
    figure, made = panels([title for title in titles for _ in y_labels], across=2)
    for axes, y_label in zip(made, y_labels * len(titles), strict=True):
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure, [*zip(made[::2], made[1::2], strict=True)]


def style(index: int) -> dict[str, Any]:
    """Return the colour, marker and dash of the line with this number."""
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index % len(_DASHES)],
    }


def plot_seeds(
    axes: Axes, x: Sequence[float], seeds: Sequence[Sequence[float]], label: str, index: int
) -> None:
    """Plot each point's mean over seeds, in a band of one standard deviation, or else a gap."""
    means = np.array([np.mean(each) if len(each) else np.nan for each in seeds])
    look = style(index)
    axes.plot(x, means, label=label, markersize=4.5, markevery=max(1, len(x) // 10), **look)
    if any(len(each) > 1 for each in seeds):
        spreads = np.array([np.std(each, ddof=1) if len(each) > 1 else 0 for each in seeds])
        axes.fill_between(
            x, means - spreads, means + spreads, color=look["color"], alpha=0.15, lw=0
        )


def dataset_title(name: str, manifest: Manifest) -> str:
    """Name a data set, and say so if it is synthetic."""
    return f"{name} (synthetic)" if manifest.datasets[name].synthetic else name


def column_title(place: TableCell, manifest: Manifest) -> str:
    """Name a cell's data set and noise."""
    return f"{dataset_title(place.dataset, manifest)}, {place.noise.phrase}"


def seeds_note(manifest: Manifest) -> str:
    """Return the caption's sentence on what the lines and bands are."""
    if (counts := sorted(manifest.seed_counts)) == [1]:
        return "One seed."
    return f"Mean of {' or '.join(map(str, counts))} seeds, in a band of one standard deviation."


def _add_legend(figure: matplotlib.figure.Figure) -> None:
    """Set the legend under the panels in as many columns as fit, and enlarge the figure for it."""
    lines = {
        label: line
        for axes in figure.axes
        for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    width, height = figure.get_size_inches()
    for columns in range(_LEGEND_ACROSS, 0, -1):
        figure.legends.clear()
        legend = figure.legend(
            lines.values(),
            lines.keys(),
            loc="outside lower center",
            ncols=columns,
            frameon=False,
            fontsize=9,
            handlelength=3,
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
        box = legend.get_window_extent().padded(2).transformed(figure.dpi_scale_trans.inverted())
        if box.width <= width:
            break
    figure.set_size_inches(max(width, box.width), height + box.height)
