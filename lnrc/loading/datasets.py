"""Loading the data sets of a spec: from their own files, or from those of named data."""

import logging
from collections.abc import Mapping
from functools import cache

from lnrc.config.dataset import NAMED_PAIRS, NAMED_VECTORS, Dataset
from lnrc.corpus.copies import consistent_rows
from lnrc.corpus.corpus import Corpus
from lnrc.corpus.summary import DatasetSummary
from lnrc.loading.downloads import NAMED, check_obtainable, fetch
from lnrc.loading.files import LabelledFiles, load_files
from lnrc.loading.splits import SPLITS, make_corpus
from lnrc.loading.synthetic import synthetic_pairs
from lnrc.loading.vocabulary import locate_vectors
from lnrc.reading.formats.parts import find_parts
from lnrc.utils.errors import InputError, about

_SUBSET_KEYS = {
    "sample", "train_size", "dev_size", "test_size", "max_words", "swap_before_split", "split_by",
    "split_seed", "table", "clean_dev", "trusted_size",
}  # fmt: skip

_log = logging.getLogger(__name__)


def load_corpora(datasets: Mapping[str, Dataset]) -> dict[str, tuple[Corpus, DatasetSummary]]:
    """Load data sets and describe them. Every path is checked before the slow work begins."""
    load, loaded = cache(_load), {}
    for name, dataset in datasets.items():
        with about(f"Data set {name}"):
            _check_files(dataset)
    for name, dataset in datasets.items():
        with about(f"Data set {name}"):
            files = load(Dataset(**dataset.model_dump(exclude=_SUBSET_KEYS)))
            loaded[name] = make_corpus(files, dataset)
    return loaded


@cache
def synthetic_corpus(train_size: int, vector_size: int) -> Corpus:
    """Return a few generated pairs, for checks that must need no file."""
    sizes = {"train_size": train_size, "dev_size": 20, "test_size": 20, "vector_size": vector_size}
    return load_corpora({"a": Dataset.parse({"source": "synthetic", **sizes})})["a"][0]


def _check_files(dataset: Dataset) -> None:
    if dataset.train is None and dataset.source not in NAMED_PAIRS:
        raise InputError(f"Give it a `train` file, or a `source`: {', '.join(NAMED_PAIRS)}.")
    for split in SPLITS:
        if path := getattr(dataset, split):
            find_parts(path)
    if str(dataset.vectors) in NAMED_VECTORS:
        check_obtainable(NAMED[str(dataset.vectors)].files["vectors"])
    else:
        locate_vectors(dataset)


def _load(dataset: Dataset) -> LabelledFiles:
    if named := None if dataset.train else NAMED.get(dataset.source or ""):
        _log.info("%s", named.terms)
        paths = {s: getattr(dataset, s) or fetch(file) for s, file in named.files.items()}
        language = dataset.language or named.language
        dataset = dataset.model_copy(update=paths | {"language": language})
    sources = {split: path for split in SPLITS if (path := getattr(dataset, split))}
    files = load_files({"train": dataset.train or synthetic_pairs()} | sources, dataset)
    if named and named.clean_up:
        whole = files.pairs["train"]
        kept = consistent_rows(whole.pairs, whole.labels)
        dropped, files.pairs["train"] = len(whole) - len(kept), whole.take(kept)
        _log.info("As in the paper, %d repeated or contradictory train rows are left out.", dropped)
    return files
