"""A data set's `gold_column`: trusted labels beside the noisy ones."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lnrc.config.dataset import Dataset
from lnrc.corpus.corpus import Split
from lnrc.reading.columns import UnknownColumnError
from lnrc.reading.pairs import read_pairs
from lnrc.reading.text_pairs import TextPairs
from lnrc.utils.arrays import Labels
from lnrc.utils.errors import InputError, option


def read_gold(role: str, noisy: TextPairs, dataset: Dataset) -> Labels | None:
    """Return the gold label of each pair that was read, or -1. A file may lack the column."""
    if role == "test":
        return noisy.required_labels().copy()
    if not (path := getattr(dataset, role)):
        return None
    try:
        trusted = read_pairs(path, dataset.for_gold())
    except InputError as error:
        if isinstance(error, UnknownColumnError) and dataset.test:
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
