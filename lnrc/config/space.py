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
