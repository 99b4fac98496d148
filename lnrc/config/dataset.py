"""The options of a data set: its files, how they are read and tokenised, and its splits."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lnrc.config.settings import Count, Settings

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


class TextOptions(Settings):
    """How texts become tokens and vectors."""

    language: Language | None = None
    clean_text: bool = False
    max_tokens: Count = 64
    vectors: Path | None = None
    vector_size: Count = 300
    partial_vectors: bool = False


class Dataset(ReadOptions, TextOptions):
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
