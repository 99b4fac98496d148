"""Figs 1 to 3: the curriculum's test accuracy against λ, N_g and k."""

import statistics

import matplotlib.figure

from lnrc.analysis.drawing import Picture, column_title, panels, plot_seeds, seeds_note
from lnrc.store.records import Manifest
from lnrc.store.results import Result

# Each parameter's symbol in text and on an axis, and what it is.
_PARAMETERS = {
    "lambda": ("λ", r"$\lambda$", "Weight of the loss score"),
    "groups": ("N_g", "$N_g$", "Number of stages"),
    "k": ("k", "$k$", "Warm-up epochs read"),
}


def build_figures(manifest: Manifest, results: list[Result]) -> list[Picture]:
    """Draw each figure that the sweep has points for."""
    figures = []
    for number, name in enumerate(_PARAMETERS, 1):
        if points := [result for result in results if result.place.varies == name]:
            drawn, caption = (
                _draw(name, points, manifest, results),
                _caption(name, points, manifest),
            )
            figures.append(Picture.of(f"fig{number}", f"Fig. {number}", caption, drawn))
    return figures


def _draw(
    name: str, points: list[Result], manifest: Manifest, results: list[Result]
) -> matplotlib.figure.Figure:
    figure, (axes,) = panels([column_title(points[0].place, manifest)])
    values = [float(point.place.params[name] or 0) for point in points]
    plot_seeds(axes, values, [point.accuracies for point in points], "Curriculum", 0)
    for result in results:
        place = result.place
        if result.scores and place.is_standard and place.column == points[0].place.column:
            level = statistics.fmean(result.accuracies)
            axes.axhline(level, color="0.45", linestyle="--", linewidth=1, label="Standard")
    for value, point in zip(values, points, strict=True):
        if point.state != "done":
            along_x = axes.get_xaxis_transform()
            axes.text(value, 0.03, point.state, transform=along_x, ha="center", rotation=90)
    margin = 0.06 * (max(values) - min(values)) or 0.5
    axes.set_xlim(min(values) - margin, max(values) + margin)
    axes.set_xticks(values, [f"{value:g}" for value in values])
    axes.set(xlabel="{2}, {1}".format(*_PARAMETERS[name]), ylabel="Test accuracy (%)")
    return figure


def _caption(name: str, points: list[Result], manifest: Manifest) -> str:
    symbol, params = _PARAMETERS[name][0], points[0].place.params
    held = " and ".join(
        f"{words[0]} = {params[k]}" for k, words in _PARAMETERS.items() if k != name
    )
    gaps = [
        f"No point at {symbol} = {point.place.params[name]}. {point.reason}"
        for point in points
        if point.state != "done"
    ]
    opening = f"Effect of {symbol} with {held}, on {column_title(points[0].place, manifest)}."
    return " ".join([opening, seeds_note(manifest), *gaps])
