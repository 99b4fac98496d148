"""What a sweep is, as frozen and validated data. `docs/sweeps.md` describes every key."""

from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from lnrc.config.dataset import Dataset
from lnrc.config.noise import Noise, NoiseRate, as_noise
from lnrc.config.resources import Resources
from lnrc.config.settings import Count, Params, Settings, Value
from lnrc.config.space import Range, Space
from lnrc.config.training import TrainConfig
from lnrc.utils.errors import repeated

_AS_LIST = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
_AS_NAMED = BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value)


class MethodEntry(Settings):
    """A row of the tables: a method, the parameters that are fixed, and those that are searched."""

    name: str
    label: str | None = None
    params: Params = Field(default_factory=dict)
    space: Space | None = None
    model: Annotated[Params, _AS_NAMED] = Field(default_factory=dict)
    training: Params = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _parse_ranges(cls, values: Any) -> Any:
        # Left to the union, a faulty range would be reported once for each of its branches.
        space = values.get("space") if isinstance(values, dict) else None
        for name, entry in space.items() if isinstance(space, dict) else ():
            if isinstance(entry, dict):
                Range.parse(entry, f"space.{name}")
            elif not isinstance(entry, Range | list) or entry == []:
                raise ValueError(f"Give space.{name} as a list of values or as {{low:, high:}}.")
        return values


class Figures(Settings):
    """Where Figs 1 to 3 are measured. Any further key is a parameter, with the values to plot."""

    dataset: str
    noise_rate: NoiseRate = 0.1
    grids: dict[str, Annotated[list[Value], _AS_LIST]]

    @model_validator(mode="wrap")
    @classmethod
    def _gather_grids(cls, values: Any, validate: Callable[[Any], Self]) -> Self:
        if not isinstance(values, dict):
            return validate(values)
        own = {k: v for k, v in values.items() if k in ("dataset", "noise_rate")}
        grids = {k: v for k, v in values.items() if k not in own and v is not None}
        return validate(own | {"grids": grids})


class CommonSettings(TrainConfig):
    """What holds for every method of a spec: the keys of training, the model and the budget."""

    model: Annotated[Params, _AS_NAMED] = Field(default_factory=dict)
    trials: Count = 1

    @property
    def training(self) -> Params:
        """The keys of training that the spec sets itself, in place of the model's defaults."""
        return self.model_dump(include=self.model_fields_set & set(TrainConfig.model_fields))


class TrainSpec(CommonSettings):
    """What `lnrc train` is asked for: one method."""

    method: Annotated[MethodEntry, _AS_NAMED]


class Spec(CommonSettings):
    """A whole sweep."""

    title: str = "Sweep"
    datasets: dict[str, Dataset] = Field(min_length=1)
    noise_rates: Annotated[list[Annotated[Noise, BeforeValidator(as_noise)]], _AS_LIST] = Field(
        [Noise()], min_length=1
    )
    methods: Annotated[list[Annotated[MethodEntry, _AS_NAMED]], _AS_LIST] = Field(min_length=1)
    seeds: Count = 1
    skip_clean: bool = True
    figures: Figures | None = None
    curves: bool = False
    resources: Resources = Resources()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if problem := repeated(noise.tag for noise in self.noise_rates):
            raise ValueError(f"{problem} List each noise rate once.")
        if self.figures and self.figures.dataset not in self.datasets:
            raise ValueError(
                f"figures.dataset is {self.figures.dataset!r}, which is not among the datasets "
                f"({', '.join(self.datasets)}). Name one of them, or set figures=null."
            )
        return self
