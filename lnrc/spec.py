"""What a sweep is, as frozen and validated data. `docs/sweeps.md` describes every key."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, model_validator

from lnrc.errors import repeated
from lnrc.noise_spec import Noise, NoiseRate, as_noise
from lnrc.settings import Count, Params, Settings, Value

NAMED_PAIRS = ("synthetic", "qqp", "lcqmc")
NAMED_VECTORS = ("glove-840b", "sogou")

Language = Literal["en", "zh", "spaces"]
Precision = Literal["float32", "bfloat16"]
_AS_LIST = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
_AS_NAMED = BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value)


def _check_encoding(name: str) -> str:
    try:
        b"x".decode(name, "ignore")
    except (LookupError, ValueError):
        raise ValueError(f"There is no encoding {name!r}. Try utf-8, gb18030 or cp1252.") from None
    return name


def _two_columns(value: object) -> object:
    names = [name.strip() for name in value.split(",")] if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or len(names) != 2:
        raise ValueError(f"Name two columns, as in question1,question2, not {value!r}.")
    return names


_Name = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v)]
_Separator = Annotated[
    str, Field(min_length=1), AfterValidator(lambda v: "\t" if v in ("tab", r"\t") else v)
]


def _check_size(size: float) -> float:
    if not (isinstance(size, int) and size > 0) and not 0 < size < 1:
        raise ValueError(f"Give a whole number of pairs above 0, or a share below 1, not {size}.")
    return size


Size = Annotated[int | float, AfterValidator(_check_size)]


class Reading(Settings):
    """How to read a file of pairs. What is left out is detected."""

    text_columns: Annotated[tuple[_Name, _Name], BeforeValidator(_two_columns)] | None = None
    label_column: _Name | None = None
    id_column: _Name | None = None
    positive_label: _Name | None = None
    threshold: float | None = None
    separator: _Separator | None = None
    header: bool | None = None
    ragged: bool = False
    encoding: Annotated[str, AfterValidator(_check_encoding)] | None = None
    max_rejected: float = Field(0.01, ge=0, le=1)

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if self.positive_label is not None and self.threshold is not None:
            raise ValueError("Give either positive_label or threshold, not both.")
        return self


class Wording(Settings):
    """How texts become tokens and vectors."""

    language: Language | None = None
    clean_text: bool = False
    max_tokens: Count = 64
    vectors: Path | None = None
    vector_size: Count = 300
    partial_vectors: bool = False


class Dataset(Reading, Wording):
    """Where a data set's pairs come from, and how they are split."""

    source: str | None = None
    train: Path | None = None
    dev: Path | None = None
    test: Path | None = None
    sample: Count | None = None
    train_size: Size | None = None
    dev_size: Size | None = None
    test_size: Size | None = None
    max_words: Count | None = None
    swap_before_split: bool = False
    split_by: Literal["pair", "question"] = "pair"
    split_seed: int = 0
    table: Literal[1, 2] | None = None


class Range(Settings):
    """An interval to search, in steps or throughout."""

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


class Protocol(Settings):
    """How any model is trained. The defaults are the paper's, and a model may have its own."""

    epochs: Count = 10
    batch_size: Count = 100
    learning_rate: PositiveFloat = 0.001
    clip_norm: PositiveFloat = 10.0
    precision: Precision = "float32"
    optimiser: Literal["adam", "adamw", "adamax", "adagrad", "nesterov", "qhadam"] = "adam"
    schedule: Literal["constant", "staircase", "linear"] = "constant"
    balance_classes: bool = False
    swap_pairs: bool = False
    refit_threshold: bool = False

    def recipe(self) -> dict[str, Any]:
        """Leave out the switches that are off, so that a new one makes no training stale."""
        return {key: value for key, value in self if value is not False}


class Figures(Settings):
    """The curriculum's settings that Figs 1 to 3 plot. A grid left out is the paper's."""

    dataset: str
    noise_rate: NoiseRate = 0.1
    loss_weight: Annotated[list[float], _AS_LIST] | None = Field(None, alias="lambda")
    groups: Annotated[list[Count], _AS_LIST] | None = None
    k: Annotated[list[Count], _AS_LIST] | None = None


class Resources(Settings):
    """How trainings are spread over the hardware. None of this is part of a training's name."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: Count = 1
    trials_per_gpu: Count = 4
    max_concurrent: Count | None = None
    checkpoint_seconds: float = Field(5.0, ge=0)


class Spec(Protocol):
    """A whole sweep."""

    title: str = "Sweep"
    datasets: dict[str, Dataset] = Field(min_length=1)
    noise_rates: Annotated[list[Annotated[Noise, BeforeValidator(as_noise)]], _AS_LIST] = Field(
        [Noise()], min_length=1
    )
    methods: Annotated[list[Annotated[MethodEntry, _AS_NAMED]], _AS_LIST] = Field(min_length=1)
    model: Annotated[Params, _AS_NAMED] = Field(default_factory=dict)
    trials: Count = 1
    seeds: Count = 1
    skip_clean: bool = True
    figures: Figures | None = None
    curves: bool = False
    resources: Resources = Resources()

    @property
    def training(self) -> Params:
        """The keys of the protocol that the spec sets."""
        return self.model_dump(include=self.model_fields_set & set(Protocol.model_fields))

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
