"""The `search` section of a spec: how trials are suggested, scored and stopped."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from lnrc.config.settings import Count, Seconds, Settings
from lnrc.utils.errors import repeated, unknown
from lnrc.utils.metrics import METRICS

Seeds = Count | Annotated[list[Annotated[int, Field(ge=0, strict=True)]], Field(min_length=1)]
"""A number of seeds, or the seeds themselves."""


_MOST_SEEDS = 1000


def check_seeds(seeds: object) -> object:
    """Refuse all but a count and a list of distinct seeds, in one message."""
    values, lowest = (seeds, 0) if isinstance(seeds, list | tuple) else ([seeds], 1)
    if not values or not all(type(each) is int and each >= lowest for each in values):
        raise ValueError(f"Give a number above 0, or a list such as [3, 7], not {seeds!r}.")
    if (count := seeds if isinstance(seeds, int) else len(values)) > _MOST_SEEDS:
        raise ValueError(f"{count:,} is above the limit of {_MOST_SEEDS:,} seeds.")
    if problem := repeated(map(str, values)):
        raise ValueError(f"{problem} List each seed once.")
    return seeds


class SearchConfig(Settings):
    """The defaults are the first release's search, which an old spec must keep."""

    metric: str = "accuracy"
    sampler: str = "tpe"
    pruner: Literal["none", "halving"] = "none"
    parallel: Count | None = None
    seeds: Seeds = 1
    timeout: Seconds | None = None

    _check_seeds = field_validator("seeds", mode="before")(check_seeds)

    def trial_seeds(self, final: list[int]) -> list[int]:
        """List the seeds that score a trial. A count takes the first of the winner's `final`."""
        if isinstance(self.seeds, list):
            return self.seeds
        return [*final, *range(max(final) + 1, max(final) + self.seeds)][: self.seeds]

    @field_validator("metric")
    @classmethod
    def _check_metric(cls, name: str) -> str:
        if name not in METRICS:
            raise ValueError(unknown("metric", name, METRICS))
        return name

    @field_validator("pruner", mode="before")
    @classmethod
    def _read_null(cls, name: object) -> object:
        return "none" if name is None else name

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.pruner == "halving" and self.parallel == 1:
            raise ValueError("Halving compares the trials in flight, so parallel must exceed 1.")
        return self
