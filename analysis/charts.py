"""Small scatter charts, laid out for SVG. A page may hold too many for Matplotlib to draw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from lnrc.config.settings import Value
from lnrc.utils.formatting import format_value

# Where the data go, in the units of the template's viewBox.
_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 274, 10, 120
_MOST_TICKS, _LONGEST_UPRIGHT = 6, 34
_LOG_RATIO = 10


class Point(NamedTuple):
    """A trial: where it lies, the class that it is drawn in, and its tooltip."""

    x: Value
    y: float
    kind: str
    title: str


@dataclass(frozen=True)
class Chart:
    """Points, a step line and the ticks of both axes, all as coordinates."""

    label: str
    y_label: str
    is_slanted: bool
    """Whether the names along the x axis are too many to stand side by side."""
    points: list[Point]
    line: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def chart(
    label: str, y_label: str, points: list[Point], steps: Sequence[tuple[int, float]] = ()
) -> Chart:
    """Lay points out. Positive numbers that span a factor of ten get a logarithmic axis."""
    values = list(dict.fromkeys(point.x for point in points))
    numbers = sorted(float(value or 0) for value in values if type(value) in (int, float))
    is_numeric = len(numbers) == len(values)
    values.sort(key=lambda value: float(value or 0) if is_numeric else str(value))
    is_log = is_numeric and not steps and 0 < _LOG_RATIO * numbers[0] <= numbers[-1]

    def along(value: Value) -> float:
        if not is_numeric:
            return values.index(value)
        return math.log(float(value or 0)) if is_log else float(value or 0)

    x = _scale(along(values[0]), along(values[-1]), _LEFT, _RIGHT)
    low, high = min(point.y for point in points), max(point.y for point in points)
    y = _scale(low, high, _BOTTOM, _TOP)
    ticks = values
    if is_numeric and len(values) > _MOST_TICKS:
        ends = numbers[0], numbers[-1]
        between = np.geomspace(*ends, 4) if is_log else _round_values(*ends, whole=bool(steps))
        ticks = [float(f"{each:.2g}") if is_log else each for each in between]
    names = [f"{each:.3g}" if isinstance(each, float) else format_value(each) for each in ticks]
    path = [
        f"H{x(at)}V{y(best)}" if n else f"M{x(at)},{y(best)}" for n, (at, best) in enumerate(steps)
    ]
    return Chart(
        f"{label} (log scale)" if is_log else label,
        y_label,
        len(names) * max(map(len, names)) > _LONGEST_UPRIGHT,
        [point._replace(x=x(along(point.x)), y=y(point.y)) for point in points],
        "".join([*path, f"H{_RIGHT}"]) if path else "",
        [(x(along(value)), name) for value, name in zip(ticks, names, strict=True)],
        [(y(value), f"{value:.5g}") for value in _round_values(low, high)],
    )


def _round_values(low: float, high: float, whole: bool = False) -> list[float]:
    """Choose a few round numbers within a range."""
    found = MaxNLocator(4, integer=whole).tick_values(low, high) if high > low else []
    return [round(float(each), 10) for each in found if low <= each <= high] or [low]


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    def place(value: float) -> float:
        share = (value - low) / (high - low) if high > low else 0.5
        return round(start + share * (end - start), 1)

    return place
