"""The axes of a search space, as Optuna's distributions."""

import itertools
import math
from decimal import Decimal

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from lnrc.config.settings import Params, Value
from lnrc.config.space import Range
from lnrc.utils.errors import InputError

LARGEST_GRID = 10_000


class Axis:
    """The values that one parameter can take."""

    def __init__(self, name: str, entry: Range | list[Value], whole: bool) -> None:
        self.distribution: BaseDistribution
        self.values: list[Value] | None = None
        """All of them, if they are few enough to list."""
        self.domain = entry
        if isinstance(entry, list):
            self.values = list(dict.fromkeys(entry))
            self.distribution = CategoricalDistribution(self.values)
            return
        if whole and any(number % 1 for number in (entry.low, entry.high, entry.step or 1)):
            raise InputError(f"{name} is a whole number. Give its range in whole numbers.")
        if step := entry.step or (1 if whole else None):
            low, size = Decimal(str(entry.low)), Decimal(str(step))
            steps, rest = divmod(Decimal(str(entry.high)) - low, size)
            if rest:
                raise InputError(
                    f"Steps of {step} from {entry.low} miss {entry.high}. Change {name}'s high."
                )
            if steps < LARGEST_GRID:
                grid = (low + index * size for index in range(int(steps) + 1))
                self.values = [int(value) if whole else float(value) for value in grid]
        if whole:
            self.distribution = IntDistribution(
                int(entry.low), int(entry.high), log=entry.log, step=int(entry.step or 1)
            )
        else:
            self.distribution = FloatDistribution(entry.low, entry.high, log=entry.log, step=step)

    @property
    def recipe(self) -> object:
        """The axis as JSON."""
        return self.values if isinstance(self.domain, list) else self.domain.model_dump()

    def extremes(self) -> list[Value]:
        """List the values to validate: both ends of a range, or every value of a list."""
        if isinstance(self.domain, list):
            return self.domain
        return [self.nearest(float(self.domain.low)), self.nearest(float(self.domain.high))]

    def nearest(self, value: Value) -> Value:
        """Move a value onto the axis. This also makes 0.30000000000000004 into 0.3."""
        if self.values is None:
            assert isinstance(self.domain, Range)
            clipped = min(max(float(value or 0), self.domain.low), self.domain.high)
            return int(clipped) if isinstance(self.distribution, IntDistribution) else clipped
        if value is None or isinstance(value, str):
            return value if value in self.values else self.values[0]
        numbers = [each for each in self.values if each is not None]
        return min(numbers, key=lambda other: abs(float(other) - value), default=None)


def grid(axes: dict[str, Axis]) -> list[Params] | None:
    """List every point of a space, unless they are too many."""
    columns = [axis.values for axis in axes.values() if axis.values is not None]
    if len(columns) < len(axes) or math.prod(map(len, columns)) > LARGEST_GRID:
        return None
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*columns)]
