"""The options of a data set: its files, how they are read and tokenised, and its splits."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lnrc.config.settings import Count, Settings, at_most
from lnrc.utils.errors import InputError, unknown

NAMED_PAIRS = ("synthetic", "qqp", "lcqmc")
NAMED_VECTORS = ("glove-840b", "sogou")

Language = Literal["en", "zh", "spaces", "characters"]


def _check_encoding(name: str) -> str:
    try:
        b"x".decode(name, "ignore")
    except (LookupError, ValueError):
        raise ValueError(f"There is no encoding {name!r}. Try utf-8, gb18030 or cp1252.") from None
    return name


def _two_columns(value: object) -> object:
    names = [name.strip() for name in value.split(",")] if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or len(names) != 2:
        raise ValueError(
            f"Name two columns, as in question1,question2, not {value!r}. Join several fields "
            "of a side with +, as in left_title+left_price,right_title+right_price."
        )
    return names


_Name = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v)]
_Names = Annotated[
    tuple[_Name, ...],
    BeforeValidator(lambda v: v if isinstance(v, list | tuple) else () if v is None else [v]),
]
_Separator = Annotated[
    str, Field(min_length=1), AfterValidator(lambda v: "\t" if v in ("tab", r"\t") else v)
]


def _check_size(size: float) -> float:
    if not (isinstance(size, int) and size > 0) and not 0 < size < 1:
        raise ValueError(f"Give a whole number of pairs above 0, or a share below 1, not {size}.")
    return size


Size = Annotated[int | float, AfterValidator(_check_size)]


class ReadOptions(Settings):
    """How to read a file of pairs. What is left out is detected."""

    needs_labels: ClassVar[bool] = True
    text_columns: Annotated[tuple[_Name, _Name], BeforeValidator(_two_columns)] | None = None
    label_column: _Name | None = None
    id_column: _Name | None = None
    annotator_column: _Name | None = None
    group_column: _Name | None = None
    positive_label: _Names = ()
    threshold: float | None = None
    separator: _Separator | None = None
    header: bool | None = None
    ragged: bool = False
    encoding: Annotated[str, AfterValidator(_check_encoding)] | None = None
    max_rejected: float = Field(0.01, ge=0, le=1)
    gold_column: _Name | None = None
    """In a spec: trusted labels, for test scores and pictures. No training or choice sees them."""
    raw_rows: bool = False
    """In a spec: each row is one example, and rows are split, as in the papers."""

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if self.positive_label and self.threshold is not None:
            raise ValueError("Give either positive_label or threshold, not both.")
        return self


class UnlabelledOptions(ReadOptions):
    """How to read pairs that are to be scored. Labels play no part, so none can be ambiguous."""

    needs_labels: ClassVar[bool] = False

    max_rejected: float = Field(1, ge=0, le=1)


class ListOptions(UnlabelledOptions):
    """How to read a list of single texts, which may be plain lines."""

    text_column: _Name | None = None


class TextOptions(Settings):
    """How texts become tokens and vectors."""

    language: Language | None = None
    clean_text: bool = False
    max_tokens: Count = 512
    vectors: Path | None = None
    vector_size: Annotated[Count, at_most(10_000)] = 300
    partial_vectors: bool = False


class Dataset(ReadOptions, TextOptions):
    """Where a data set's pairs come from, and how they are split."""

    trust_labels: bool = False
    """Train although the labels look reversed, or seem to have a direction."""
    clean_dev: bool = False
    """Choose on the gold dev labels after all, and flip none of dev's."""
    trusted_size: Count | None = None
    """How many training pairs have their true labels shown to the methods that ask for some."""
    noisy_columns: _Names = ()
    """Further columns of labels to read. A sweep sets them from its `noise_rates`."""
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
    split_by: Literal["pair", "question", "row"] | None = None
    split_seed: int = 0
    table: Literal[1, 2] | None = None

    @model_validator(mode="before")
    @classmethod
    def _follow_papers_on_named_data(cls, values: Any) -> Any:
        if not isinstance(values, dict) or values.get("source") not in NAMED_PAIRS:
            return values
        return {"raw_rows": values["source"] != "synthetic" or not values.get("train")} | values

    def for_gold(self) -> Self:
        """Return the options that read the gold column as the labels."""
        return self.model_copy(update={"label_column": self.gold_column, "gold_column": None})

    @property
    def splits_rows(self) -> bool:
        """Whether rows are held out as the papers do it, and not distinct pairs by their class."""
        return self.raw_rows or self.split_by == "row" or self.swap_before_split


_FOR_TRAINING = (*TextOptions.key_names(), "trust_labels")


def file_options(
    options: dict[str, Any], known: Collection[str] = _FOR_TRAINING, **fixed: Any
) -> Dataset:
    """Validate a function's keywords on how to read files, and those others that are `known`."""
    known = {*ReadOptions.key_names(), *known} - {"gold_column", "raw_rows"}
    for key in options.keys() - known:
        raise InputError(unknown("option", key, sorted(known)))
    if options.get("partial_vectors") and not options.get("vectors"):
        raise InputError("--partial-vectors is about a file of vectors. Give --vectors too.")
    return Dataset.parse(options | fixed)
