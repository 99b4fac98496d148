"""Figs 1 to 3: the curriculum's test accuracy against λ, N_g and k."""

import base64
import io
import math
from dataclasses import dataclass

import matplotlib.figure

from lnrc.analysis.statistics import summarise
from lnrc.store.records import Manifest
from lnrc.store.results import Result

# Each parameter's symbol in text and on an axis, and what it is.
_PARAMETERS = {
    "lambda": ("λ", r"$\lambda$", "Weight of the loss score"),
    "groups": ("N_g", "$N_g$", "Number of stages"),
    "k": ("k", "$k$", "Warm-up epochs read"),
}
_INK = "#1f4e79"


@dataclass(frozen=True)
class Figure:
    """A drawn figure."""

    number: int
    caption: str
    png: bytes
    pdf: bytes

    @property
    def data_url(self) -> str:
        """The picture in a form that a page can hold."""
        return "data:image/png;base64," + base64.b64encode(self.png).decode()


def build_figures(manifest: Manifest, results: list[Result]) -> list[Figure]:
    """Draw each figure that the sweep has points for."""
    figures = []
    for number, name in enumerate(_PARAMETERS, 1):
        if points := [result for result in results if result.place.varies == name]:
            drawing = _draw(name, points, manifest, results)
            png, pdf = io.BytesIO(), io.BytesIO()
            drawing.savefig(png, format="png", dpi=180, metadata={"Software": None})
            drawing.savefig(pdf, format="pdf", metadata={"CreationDate": None})
            caption = _caption(name, points, manifest)
            figures.append(Figure(number, caption, png.getvalue(), pdf.getvalue()))
    return figures


def _draw(
    name: str, points: list[Result], manifest: Manifest, results: list[Result]
) -> matplotlib.figure.Figure:
    figure = matplotlib.figure.Figure(figsize=(4.4, 3.3), layout="constrained")
    axes = figure.subplots()
    values = [float(point.place.params[name]) for point in points]
    summaries = [summarise(point) for point in points]
    means = [summary.mean if summary else math.nan for summary in summaries]
    spreads = [(summary and summary.spread) or 0 for summary in summaries]
    axes.errorbar(
        values,
        means,
        spreads if manifest.seeds > 1 else None,
        color=_INK,
        marker="o",
        capsize=3,
        label="Curriculum",
    )
    column = points[0].place.dataset, points[0].place.noise_rate
    for result in results:
        place, summary = result.place, summarise(result)
        if (
            summary
            and place.paper_row == "standard"
            and (place.dataset, place.noise_rate) == column
        ):
            axes.axhline(summary.mean, color="0.45", linestyle="--", linewidth=1, label="Standard")
    for value, point in zip(values, points, strict=True):
        if point.state != "done":
            along_x = axes.get_xaxis_transform()
            axes.text(value, 0.03, point.state, transform=along_x, ha="center", rotation=90)
    margin = 0.06 * (max(values) - min(values)) or 0.5
    axes.set_xlim(min(values) - margin, max(values) + margin)
    axes.set_xticks(values, [f"{value:g}" for value in values])
    axes.set_xlabel("{2}, {1}".format(*_PARAMETERS[name]))
    axes.set_ylabel("Test accuracy (%)")
    axes.set_title(_column(points[0], manifest), fontsize=10, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="0.9")
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    return figure


def _column(point: Result, manifest: Manifest) -> str:
    place = point.place
    synthetic = " (synthetic)" * manifest.datasets[place.dataset].synthetic
    return f"{place.dataset}{synthetic}, {place.noise_rate * 100:g}% noise"


def _caption(name: str, points: list[Result], manifest: Manifest) -> str:
    symbol, params = _PARAMETERS[name][0], points[0].place.params
    held = " and ".join(
        f"{words[0]} = {params[k]}" for k, words in _PARAMETERS.items() if k != name
    )
    seeds = f"Mean and standard deviation of {manifest.seeds} seeds."
    gaps = [
        f"No point at {symbol} = {point.place.params[name]}. {point.reason}"
        for point in points
        if point.state != "done"
    ]
    opening = f"Effect of {symbol} with {held}, on {_column(points[0], manifest)}."
    return " ".join([opening, seeds if manifest.seeds > 1 else "One seed.", *gaps])
