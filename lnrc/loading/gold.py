"""A data set's `gold_column` and `noisy_columns`: further labels of the pairs that were read."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lnrc.config.dataset import Dataset
from lnrc.corpus.corpus import Corpus, Split
from lnrc.reading.columns import UnknownColumnError
from lnrc.reading.pairs import read_pairs
from lnrc.reading.text_pairs import TextPairs
from lnrc.utils.arrays import Indices, Labels
from lnrc.utils.errors import InputError, option

_log = logging.getLogger(__name__)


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
    return _aligned(trusted, noisy)


def read_noisy_columns(role: str, file: TextPairs, dataset: Dataset) -> Labels:
    """Return a column of labels, or -1, for each of the `noisy_columns`. Test needs none."""
    labels = np.full((len(file), len(dataset.noisy_columns)), -1, np.int8)
    if not (path := getattr(dataset, role)):
        raise InputError("A column of noisy labels needs a `train` file that has it.")
    for number, name in enumerate(dataset.noisy_columns if role != "test" else ()):
        options = dataset.model_copy(update={"label_column": name, "gold_column": None})
        labels[:, number] = _aligned(read_pairs(path, options), file)
    return labels


def _aligned(other: TextPairs, file: TextPairs) -> Labels:
    """Return the labels of another reading of a file for each of its pairs, or -1."""
    by_position = dict(zip(other.positions, other.required_labels().tolist(), strict=True))
    return np.array([by_position.get(position, -1) for position in file.positions], np.int8)


def with_noisy_column(corpus: Corpus, dataset: Dataset, name: str) -> Corpus:
    """Give train and dev the labels of one of the `noisy_columns`, and their own as gold ones."""

    def relabelled(split: Split) -> tuple[Split, Indices]:
        assert split.noisy is not None
        labels = split.noisy[:, dataset.noisy_columns.index(name)]
        rows = np.flatnonzero(labels >= 0)
        gold = split.labels if split.gold is None else split.gold
        return replace(split, labels=labels, gold=gold, doubt=None).take(rows), rows

    train, rows = relabelled(corpus.train)
    dev = corpus.dev if corpus.clean_dev else relabelled(corpus.dev)[0]
    if len(np.unique(train.labels)) < 2 or not len(dev):
        raise InputError(f"{name} must label training pairs of both classes, and some dev pairs.")
    if left_out := len(corpus.train) + len(corpus.dev) - len(train) - len(dev):
        _log.warning("%s: pairs that are left out because it has no label: %d.", name, left_out)
    return replace(corpus, train=train, dev=dev, overlap=corpus.overlap[rows])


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
