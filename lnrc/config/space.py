"""A search space, as a spec or a method writes it."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from lnrc.config.settings import Settings, Value


class Range(Settings):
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


Space = dict[str, Range | list[Value]]
"""For each hyperparameter, an interval or a list of the values to try."""

PARTS = "method", "model", "training"
"""The prefixes of a space's keys, as in `model.dropout`."""


def read_space(space: object) -> object:
    """Flatten `model: {dropout: …}` into `model.dropout`, drop nulls, and check each entry."""
    if not isinstance(space, dict):
        return space
    flat: dict[str, object] = {}
    for name, entry in space.items():
        is_nested = name in PARTS and isinstance(entry, dict) and "low" not in entry
        flat |= {f"{name}.{k}": v for k, v in entry.items()} if is_nested else {name: entry}
    # Left to the union, a faulty range would be reported once for each of its branches.
    for name, entry in flat.items():
        if isinstance(entry, dict):
            Range.parse(entry, f"space.{name}")
        elif not isinstance(entry, Range | list | None) or entry == []:
            raise ValueError(f"Give space.{name} as a list of values or as {{low:, high:}}.")
    return {name: entry for name, entry in flat.items() if entry is not None}
