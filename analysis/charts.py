"""Small scatter charts, laid out for SVG. A page may hold too many for Matplotlib to draw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lnrc.config.settings import Value
from lnrc.utils.formatting import format_value

# Where the data go, in the units of the template's viewBox.
_LEFT, _RIGHT, _TOP, _BOTTOM = 54, 226, 10, 100
_MOST_TICKS = 5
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
    points: list[Point]
    line: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def chart(label: str, points: list[Point], steps: Sequence[tuple[int, float]] = ()) -> Chart:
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
    ticks = values if len(values) <= _MOST_TICKS and not is_numeric else [values[0], values[-1]]
    path = [
        f"H{x(at)}V{y(best)}" if n else f"M{x(at)},{y(best)}" for n, (at, best) in enumerate(steps)
    ]
    return Chart(
        f"{label} (log scale)" if is_log else label,
        [point._replace(x=x(along(point.x)), y=y(point.y)) for point in points],
        "".join([*path, f"H{_RIGHT}"]) if path else "",
        [(x(along(value)), format_value(value)) for value in dict.fromkeys(ticks)],
        [(y(value), f"{value:.4g}") for value in dict.fromkeys([low, high])],
    )


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    def place(value: float) -> float:
        share = (value - low) / (high - low) if high > low else 0.5
        return round(start + share * (end - start), 1)

    return place
