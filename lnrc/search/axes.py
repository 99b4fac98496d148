"""The axes of a search space, as Optuna's distributions."""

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
        self.when: dict[str, list[Value]] = {}
        """The axis exists only if each of these other axes has one of the values listed for it."""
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
        domain = self.domain
        own = self.values if isinstance(domain, list) else domain.model_dump(exclude={"when"})
        return {"over": own, "when": self.when} if self.when else own

    def exists_at(self, point: Params) -> bool:
        """Whether a point's other values meet the axis's condition."""
        return all(name in point and point[name] in values for name, values in self.when.items())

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


def existing(axes: dict[str, Axis], values: Params) -> Params:
    """Keep the values of the axes whose conditions hold. An axis comes after those it needs."""
    point: Params = {}
    for name, axis in axes.items():
        if axis.exists_at(point):
            point[name] = values[name]
    return point


def grid(axes: dict[str, Axis]) -> list[Params] | None:
    """List every point of a space, unless they are too many."""
    points: list[Params] = [{}]
    for name, axis in axes.items():
        if axis.values is None or len(points) * len(axis.values) > LARGEST_GRID:
            return None
        added: list[Params] = [{name: value} for value in axis.values]
        points = [p | more for p in points for more in (added if axis.exists_at(p) else [{}])]
    return points
