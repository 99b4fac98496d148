"""From a data set's spec to its corpus, with the tokens and the vector table from the cache.

Files are tokenised whole, so all the subsets of one source share one entry of each kind.
"""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from lnrc.data import vectors
from lnrc.data.corpus import Corpus, Split
from lnrc.data.overlap import jaccard
from lnrc.data.pairs import TextPairs, read_pairs
from lnrc.data.sentences import EMPTY, Indices, Sentences
from lnrc.data.splits import SPLITS, choose_rows
from lnrc.data.synthetic import synthetic_pairs
from lnrc.data.tokens import detect_language, tokenise, tokeniser_version
from lnrc.errors import InputError
from lnrc.keys import digest, digest_file
from lnrc.spec import Dataset, Language
from lnrc.store.cache import Arrays, cached
from lnrc.store.records import DatasetRecord

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Source:
    """All the pairs of a data set's files."""

    files: dict[str, Split]
    sentences: Sentences
    vectors: vectors.VectorTable
    language: Language


def load_corpora(datasets: Mapping[str, Dataset]) -> dict[str, tuple[Corpus, DatasetRecord]]:
    """Load data sets and describe them. Every path is checked before the slow work begins."""
    for name, dataset in datasets.items():
        _check_files(name, dataset)
    load_source = cache(_load_source)
    subset_keys = {"train_size", "dev_size", "test_size", "split_seed", "max_tokens", "table"}
    loaded = {}
    for name, dataset in datasets.items():
        source = load_source(Dataset(**dataset.model_dump(exclude=subset_keys)))
        try:
            loaded[name] = _select(source, dataset)
        except InputError as error:
            raise InputError(f"datasets.{name}: {error}") from None
        _log.info("%s: %s", name, loaded[name][1].describe())
    return loaded


def _check_files(name: str, dataset: Dataset) -> None:
    if dataset.train is None and dataset.source != "synthetic":
        owner = f"sources.{dataset.source}" if dataset.source else f"datasets.{name}"
        raise InputError(
            f"The data set {name} has no pairs. Point it at a file with {owner}.train=FILE, and "
            f"at word vectors with {owner}.vectors=FILE, or leave it out with datasets.{name}=null."
        )
    for key in (*SPLITS, "vectors"):
        path: Path | None = getattr(dataset, key)
        if path is not None and not path.is_file():
            raise InputError(f"datasets.{name}.{key}: there is no file {path}. Correct the path.")


def _load_source(dataset: Dataset) -> _Source:
    texts: dict[str, TextPairs] = {
        split: read_pairs(path) for split in SPLITS if (path := getattr(dataset, split))
    }
    if dataset.train is None:
        texts["train"] = synthetic_pairs()
    numbers: dict[str, int] = {}
    files = {}
    for split, pairs in texts.items():
        sides = zip(pairs.first, pairs.second, strict=True)
        flat = [numbers.setdefault(text, len(numbers)) for pair in sides for text in pair]
        files[split] = Split(np.array(flat, np.int64).reshape(-1, 2), pairs.labels)
    language = dataset.language or detect_language(list(numbers))
    sentences, words = _tokens(list(numbers), language)
    return _Source(files, sentences, _vectors(words, dataset), language)


def _tokens(texts: list[str], language: Language) -> tuple[Sentences, list[str]]:
    def compute() -> Arrays:
        _log.info("Tokenising %s distinct sentences", f"{len(texts):,}")
        sentences, words = Sentences.number(tokenise(text, language) for text in texts)
        return vars(sentences) | {"words": np.frombuffer(json.dumps(words).encode(), np.uint8)}

    arrays = cached("tokens", [digest(texts), tokeniser_version(language)], compute)
    return Sentences(arrays["tokens"], arrays["bounds"]), json.loads(arrays["words"].tobytes())


def _vectors(words: list[str], dataset: Dataset) -> vectors.VectorTable:
    path = dataset.vectors

    def compute() -> Arrays:
        if path is None:
            return vars(vectors.seeded_vectors(words, dataset.vector_size))
        _log.info("Reading word vectors from %s", path)
        return vars(vectors.read_vectors(path, words))

    origin = digest_file(path) if path else dataset.vector_size
    return vectors.VectorTable(
        **cached("vectors", [vectors.VERSION, origin, digest(words)], compute)
    )


def _select(source: _Source, dataset: Dataset) -> tuple[Corpus, DatasetRecord]:
    """Keep the chosen pairs, and only the sentences and words that they use."""
    rows = choose_rows(dataset, {name: len(file) for name, file in source.files.items()})
    splits = {}
    for split in SPLITS:
        name, chosen = rows[split]
        splits[split] = Split(source.files[name].pairs[chosen], source.files[name].labels[chosen])
    if len(np.unique(splits["train"].labels)) < 2:
        raise InputError(
            f"All {len(splits['train']):,} training pairs have the same label. Give pairs of both."
        )
    used, pairs = _renumber(np.concatenate([split.pairs.ravel() for split in splits.values()]))
    sentences = source.sentences.take(used, dataset.max_tokens)
    words, tokens = _renumber(np.concatenate([[EMPTY], sentences.tokens]))
    parts = np.split(pairs.reshape(-1, 2), np.cumsum([len(split) for split in splits.values()]))
    corpus = Corpus(
        sentences=replace(sentences, tokens=tokens[1:].astype(np.int32)),
        vectors=source.vectors.values[words],
        overlap=jaccard(source.sentences, splits["train"].pairs),
        **{name: replace(splits[name], pairs=parts[index]) for index, name in enumerate(SPLITS)},
    )
    positives = float(corpus.test.labels.mean())
    coverage = float(source.vectors.found[sentences.tokens].mean())
    return corpus, DatasetRecord(
        digest=corpus.digest,
        synthetic=dataset.train is None,
        language=source.language,
        table=dataset.table,
        train_pairs=len(corpus.train),
        dev_pairs=len(corpus.dev),
        test_pairs=len(corpus.test),
        majority_accuracy=max(positives, 1 - positives),
        vector_coverage=coverage if dataset.vectors else None,
    )


def _renumber(values: Indices) -> tuple[Indices, Indices]:
    """Number values by first appearance, so that rows left out cannot change a digest."""
    distinct, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return distinct[order], np.argsort(order)[inverse]
