"""A search space, as a spec or a method writes it."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from lnrc.config.settings import AS_LIST, Settings, Value


class Domain(Settings):
    """What a parameter is searched over."""

    when: dict[str, Annotated[list[Value], AS_LIST]] = Field(default_factory=dict)
    """The parameter exists only if each of these others has one of the values listed for it."""


class Choices(Domain):
    """A list of values to try, written this way so that it can have a `when`."""

    values: list[Value] = Field(min_length=1)


class Range(Domain):
    """An interval to search: continuous, in steps, or on a log scale."""

    low: int | float
    high: int | float
    step: Annotated[int | float, Field(gt=0)] | None = None
    log: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low}) is above high ({self.high}). Swap them.")
        if self.log and (self.step is not None or self.low <= 0):
            raise ValueError("A log range needs a low above 0, and no step.")
        return self


Space = dict[str, Range | Choices | list[Value]]
"""For each hyperparameter, an interval or a list of the values to try."""

PARTS = "method", "model", "training"
"""The prefixes of a space's keys, as in `model.dropout`."""


def flatten_parts(values: dict[str, object]) -> dict[str, object]:
    """Spell `model: {dropout: …}` as `model.dropout`."""
    flat: dict[str, object] = {}
    for name, entry in values.items():
        if name in PARTS and isinstance(entry, dict) and not entry.keys() & {"low", "values"}:
            flat |= {f"{name}.{key}": value for key, value in entry.items()}
        else:
            flat[name] = entry
    return flat


def read_space(space: object) -> object:
    """Flatten a space's keys, drop those that are null, and check each entry."""
    if not isinstance(space, dict):
        return space
    flat = flatten_parts(space)
    # Left to the union, a faulty range would be reported once for each of its branches.
    for name, entry in flat.items():
        if isinstance(entry, dict):
            flat[name] = (Choices if "values" in entry else Range).parse(entry, f"space.{name}")
        elif not isinstance(entry, Domain | list | None) or entry == []:
            raise ValueError(f"Give space.{name} as a list of values or as {{low:, high:}}.")
    return {name: entry for name, entry in flat.items() if entry is not None}
