"""Figs 1 to 3 and their like: a method's test accuracy against each of its settings in turn."""

import statistics

import matplotlib.figure

from lnrc.analysis.drawing import Picture, column_title, panels, plot_seeds, seeds_note
from lnrc.store.records import Manifest
from lnrc.store.results import Result
from lnrc.utils.formatting import format_value

# The symbols of the paper's parameters in a caption, and their labels on an axis.
_SYMBOLS = {"lambda": "λ", "groups": "N_g"}
_LABELS = {
    "lambda": r"Weight of the loss score, $\lambda$",
    "groups": "Number of stages, $N_g$",
    "k": "Warm-up epochs read, $k$",
}


def build_figures(manifest: Manifest, results: list[Result]) -> list[Picture]:
    """Draw a figure for each setting that the sweep has points for."""
    varied: dict[str, list[Result]] = {}
    for result in results:
        if result.place.varies:
            varied.setdefault(result.place.varies, []).append(result)
    figures = []
    for number, (name, points) in enumerate(varied.items(), 1):
        drawn, caption = _draw(name, points, manifest, results), _caption(name, varied, manifest)
        figures.append(Picture.of(f"fig{number}", f"Fig. {number}", caption, drawn))
    return figures


def _draw(
    name: str, points: list[Result], manifest: Manifest, results: list[Result]
) -> matplotlib.figure.Figure:
    first, values = points[0].place, [point.place.params[name] for point in points]
    figure, (axes,) = panels([column_title(first, manifest)])
    # Numbers stand at their values, unless they span orders of magnitude. The rest are in a row.
    x = [float(value or 0) for value in values if type(value) in (int, float)]
    if len(x) < len(values) or 0 < 20 * min(x) < max(x):
        x = [*map(float, range(len(values)))]
    plot_seeds(axes, x, [point.accuracies for point in points], first.title, 0)
    for result in results:
        place = result.place
        if result.scores and place.is_standard and place.column == first.column:
            level = statistics.fmean(result.accuracies)
            axes.axhline(level, color="0.45", linestyle="--", linewidth=1, label="Standard")
    for at, point in zip(x, points, strict=True):
        if point.state != "done":
            along_x = axes.get_xaxis_transform()
            axes.text(at, 0.03, point.state, transform=along_x, ha="center", rotation=90)
    margin = 0.06 * (max(x) - min(x)) or 0.5
    axes.set_xlim(min(x) - margin, max(x) + margin)
    axes.set_xticks(x, map(format_value, values), parse_math=False)
    label = _LABELS.get(name, name) if first.method == "curriculum" else name
    axes.set(xlabel=label, ylabel="Test accuracy (%)")
    return figure


def _caption(name: str, varied: dict[str, list[Result]], manifest: Manifest) -> str:
    symbol, first = _SYMBOLS.get(name, name), varied[name][0].place
    held = " and ".join(
        f"{_SYMBOLS.get(key, key)} = {first.params[key]}"
        for key in varied
        if key != name and key in first.params
    )
    gaps = [
        f"No point at {symbol} = {point.place.params[name]}. {point.reason}"
        for point in varied[name]
        if point.state != "done"
    ]
    opening = f"Effect of {symbol}{held and ' with '}{held}, on {column_title(first, manifest)}."
    return " ".join([opening, seeds_note(manifest), *gaps])
