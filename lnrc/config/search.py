"""The `search` section of a spec: how trials are suggested, scored and stopped."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, field_validator, model_validator

from lnrc.config.settings import Count, Params, Seconds, Settings
from lnrc.config.space import flatten_parts
from lnrc.utils.errors import repeated, unknown
from lnrc.utils.metrics import METRICS

_MOST_SEEDS = 1000


def _check_seeds(seeds: object) -> object:
    """Refuse all but a count and a list of distinct seeds, in one message."""
    values, lowest = (seeds, 0) if isinstance(seeds, list | tuple) else ([seeds], 1)
    if not values or not all(type(each) is int and each >= lowest for each in values):
        raise ValueError(f"Give a number above 0, or a list such as [3, 7], not {seeds!r}.")
    if (count := seeds if isinstance(seeds, int) else len(values)) > _MOST_SEEDS:
        raise ValueError(f"{count:,} is above the limit of {_MOST_SEEDS:,} seeds.")
    if problem := repeated(map(str, values)):
        raise ValueError(f"{problem} List each seed once.")
    return seeds


Seeds = Annotated[int | list[int], BeforeValidator(_check_seeds)]
"""A number of seeds, or the seeds themselves."""
_NULL_AS_NONE = BeforeValidator(lambda name: "none" if name is None else name)


class SearchConfig(Settings):
    """The `search` section. `docs/sweeps.md` describes each key."""

    metric: str = "accuracy"
    selection: Literal["posterior", "labels"] = "posterior"
    sampler: str | dict[str, JsonValue] = "tpe"
    """A name, or `name` with the arguments of Optuna's class."""
    start: list[Params] = Field(default_factory=list)
    patience: Count | None = None
    pruner: Annotated[Literal["none", "halving"], _NULL_AS_NONE] = "none"
    parallel: Count | None = None
    seeds: Seeds = 1
    timeout: Seconds | None = None
    test_default: bool = True
    """Whether the first trial is also trained on the winner's other seeds, to compare the two."""

    @property
    def sampler_name(self) -> str:
        """The sampler's name, or its import path."""
        return (
            str(self.sampler.get("name", "tpe")) if isinstance(self.sampler, dict) else self.sampler
        )

    @property
    def sampler_arguments(self) -> dict[str, Any]:
        """What the sampler's class is given, beyond lnrc's own defaults."""
        given = self.sampler if isinstance(self.sampler, dict) else {}
        return {key: value for key, value in given.items() if key != "name"}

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

    @field_validator("start", mode="before")
    @classmethod
    def _flatten_points(cls, points: object) -> object:
        listed = points if isinstance(points, list) else [] if points is None else [points]
        return [flatten_parts(point) if isinstance(point, dict) else point for point in listed]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.pruner == "halving" and self.parallel == 1:
            raise ValueError("Halving compares the trials in flight, so parallel must exceed 1.")
        return self
