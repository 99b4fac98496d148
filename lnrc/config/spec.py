"""What a sweep is, as frozen and validated data. `docs/sweeps.md` describes every key."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from lnrc.config.dataset import Dataset
from lnrc.config.noise import Noise, NoiseRate, as_noise
from lnrc.config.resources import Resources
from lnrc.config.search import SearchConfig, Seeds
from lnrc.config.settings import AS_LIST, Count, Params, Settings, Value, at_most
from lnrc.config.space import Space, flatten_parts, read_space
from lnrc.config.training import TrainConfig
from lnrc.utils.errors import InputError, repeated, unknown

_AS_NAMED = BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value)
_AS_ROW = BeforeValidator(lambda value: {"row": value} if isinstance(value, str) else value)
_AnyNoise = Annotated[Noise, BeforeValidator(as_noise)]


def _refuse_lists(section: object, prefix: str) -> None:
    for key, value in section.items() if isinstance(section, dict) else ():
        if isinstance(value, list | tuple | dict) and key != "name":
            raise ValueError(
                f"{prefix}{key} takes one value. To search several, set `trials` and write "
                f"space: {{{prefix}{key}: {value}}}."
            )


class Origin(Settings):
    """The cell whose winner a row starts from. What is left out is the starting cell's own."""

    row: str | None = None
    dataset: str | None = None
    noise_rate: _AnyNoise | None = None


class MethodEntry(Settings):
    """A row of the tables: a method, the parameters that are fixed, and those that are searched."""

    name: str = ""
    """The method. A row that starts from another has that one's, unless it names its own."""
    label: str | None = None
    origin: Annotated[Origin | None, _AS_ROW] = Field(None, alias="from")
    params: Params = Field(default_factory=dict)
    space: Annotated[Space | None, BeforeValidator(read_space)] = None
    model: Annotated[Params, _AS_NAMED] = Field(default_factory=dict)
    training: Params = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _check_single_values(cls, values: Any) -> Any:
        if isinstance(values, dict):
            for section, prefix in (("params", ""), ("model", "model."), ("training", "")):
                _refuse_lists(values.get(section), prefix)
        return values

    @property
    def fixed(self) -> dict[tuple[str, str], str]:
        """For each value that the row sets, by its part and its key: the section that has it."""
        sections = {"params": "method", "model": "model", "training": "training"}
        return {(part, key): at for at, part in sections.items() for key in getattr(self, at)}

    @model_validator(mode="after")
    def _check_named(self) -> Self:
        if not self.name and not (self.origin and self.origin.row):
            raise ValueError("Add the key 'name'.")
        return self


class Figures(Settings):
    """Where Figs 1 to 3 are measured. Any further key is a setting, with the values to plot."""

    dataset: str
    method: str | None = None
    """The row whose settings are varied. Without one, the curriculum's are."""
    noise_rate: NoiseRate = 0.1
    grids: dict[str, Annotated[list[Value], AS_LIST]]

    @model_validator(mode="before")
    @classmethod
    def _gather_grids(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = flatten_parts(values)
        own = {k: v for k, v in values.items() if k in ("dataset", "method", "noise_rate")}
        grids = {k: v for k, v in values.items() if k not in own and v is not None}
        return own | {"grids": grids}


class CommonSettings(TrainConfig):
    """What holds for every method of a spec: the keys of training, the model and the search."""

    model: Annotated[Params, _AS_NAMED] = Field(default_factory=dict)
    trials: Annotated[Count, at_most(10_000)] = 1
    space: Annotated[Space | None, BeforeValidator(read_space)] = None
    search: SearchConfig = SearchConfig()

    @model_validator(mode="before")
    @classmethod
    def _check_single_values(cls, values: Any) -> Any:
        if isinstance(values, dict):
            _refuse_lists({key: values.get(key) for key in TrainConfig.key_names()}, "")
            _refuse_lists(values.get("model"), "model.")
        return values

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
    noise_rates: Annotated[list[_AnyNoise], AS_LIST] = Field([Noise()], min_length=1)
    methods: Annotated[list[Annotated[MethodEntry, _AS_NAMED]], AS_LIST] = Field(min_length=1)
    seeds: Seeds = 1
    skip_clean: bool = True
    figures: Figures | None = None
    curves: bool = False
    resources: Resources = Resources()
    loggers: Annotated[list[str], AS_LIST] = Field(default_factory=list)
    """Trackers that get each run besides TensorBoard: `mlflow`, or an import path."""
    winners: dict[str, dict[str, dict[str, Params]]] = Field(default_factory=dict)
    """By data set, noise and row: values that a cell takes in place of its search."""

    def dataset_to_load(self, name: str) -> Dataset:
        """Return a data set with the columns of labels that `noise_rates` names."""
        dataset = self.datasets[name]
        columns = tuple(
            each.name for each in self.noise_rates if each.kind == "given" and each.name
        )
        if columns and dataset.label_column is None:
            if dataset.gold_column is None:
                raise InputError(f"Name the true labels of {name} as its gold_column.")
            dataset = dataset.for_gold()
        return dataset.model_copy(update={"noisy_columns": columns})

    @property
    def seed_list(self) -> list[int]:
        """The seeds that each winner is trained on."""
        return self.seeds if isinstance(self.seeds, list) else list(range(self.seeds))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if problem := repeated(noise.tag for noise in self.noise_rates):
            raise ValueError(f"{problem} List each noise rate once.")
        for name, dataset in self.datasets.items():
            is_given = any(each.kind == "given" and not each.name for each in self.noise_rates)
            if is_given and dataset.trusted_size and not dataset.gold_column:
                raise ValueError(f"{name} has trusted_size and noisy labels. Add a gold_column.")
            if is_given and dataset.clean_dev and not (dataset.gold_column or dataset.dev):
                raise ValueError(
                    f"{name} has clean_dev, but its labels are noisy as given. Add a gold_column, "
                    "or a `dev` file whose labels you trust."
                )
        if self.figures and self.figures.dataset not in self.datasets:
            raise ValueError(
                f"figures.dataset is {self.figures.dataset!r}, which is not among the datasets "
                f"({', '.join(self.datasets)}). Name one of them, or set figures=null."
            )
        for start in (entry.origin for entry in self.methods if entry.origin):
            if start.dataset not in (None, *self.datasets):
                raise ValueError(f"from: {unknown('data set', start.dataset, self.datasets)}")
            if start.noise_rate and start.noise_rate not in self.noise_rates:
                raise ValueError(f"from: {start.noise_rate.phrase} is not among the noise_rates.")
        return self
