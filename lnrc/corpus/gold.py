"""A data set's `gold_column`: trusted labels beside the noisy ones."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from lnrc.config.dataset import Dataset
from lnrc.corpus.corpus import Split
from lnrc.reading.pairs import TextPairs, read_pairs
from lnrc.utils.arrays import Labels
from lnrc.utils.errors import InputError, option


def reading_gold(dataset: Dataset) -> Dataset:
    """Return the options that read a file's gold column as its labels."""
    return dataset.model_copy(update={"label_column": dataset.gold_column})


def read_gold(path: Path, noisy: TextPairs, dataset: Dataset) -> Labels | None:
    """Return the gold label of each pair that was read, or -1. A file may lack the column."""
    try:
        trusted = read_pairs(path, reading_gold(dataset))
    except InputError as error:
        if "Unknown column" in str(error) and dataset.test:
            return None
        raise InputError(str(error).replace(option("label_column"), "gold_column")) from None
    if trusted.labels is None:
        return None
    if trusted.layout.columns["label"] == noisy.layout.columns["label"]:
        raise InputError("gold_column is the label_column. Name the noisy labels in that one.")
    by_position = dict(zip(trusted.positions, trusted.labels.tolist(), strict=True))
    return np.array([by_position.get(position, -1) for position in noisy.positions], np.int8)


def with_gold_labels(splits: Mapping[str, Split], dataset: Dataset) -> dict[str, Split]:
    """Give test its gold labels, and dev too if it is to be clean."""
    result = dict(splits)
    for name in ("dev", "test") if dataset.clean_dev else ("test",):
        gold = splits[name].gold
        if missing := len(splits[name]) if gold is None else int((gold < 0).sum()):
            raise InputError(
                f"{missing:,} {name} pairs have nothing under {dataset.gold_column}. "
                f"Give the pairs that have gold labels as a `{name}` file."
            )
        result[name] = replace(splits[name], labels=splits[name].true_labels)
    return result
