"""From a data set's spec to its corpus."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from lnrc.data import quality
from lnrc.data.corpus import Corpus, Split
from lnrc.data.named import NAMED, Named
from lnrc.data.overlap import jaccard
from lnrc.data.pairs import read_pairs
from lnrc.data.reading.containers import split_path
from lnrc.data.sentences import EMPTY, Indices
from lnrc.data.splits import SPLITS, choose_rows
from lnrc.data.strings import Strings
from lnrc.data.synthetic import synthetic_pairs
from lnrc.data.vectors import VectorTable
from lnrc.errors import InputError
from lnrc.keys import shuffled
from lnrc.spec import NAMED_PAIRS, NAMED_VECTORS, Dataset
from lnrc.store.downloads import check_obtainable, fetch
from lnrc.store.inspection import inspect_files
from lnrc.store.records import DatasetRecord
from lnrc.store.sources import Source, load_vectors, locate_vectors, tokenise_files

_SUBSET_KEYS = {
    "sample", "train_size", "dev_size", "test_size", "max_words", "swap_before_split", "split_by",
    "split_seed", "table",
}  # fmt: skip

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Pool:
    """All that the subsets of one source are drawn from."""

    files: dict[str, Split]
    source: Source
    vectors: VectorTable
    rejected_rows: int


def load_corpora(datasets: Mapping[str, Dataset]) -> dict[str, tuple[Corpus, DatasetRecord]]:
    """Load data sets and describe them. Every path is checked before the slow work begins."""
    load_pool, loaded = cache(_load_pool), {}
    try:
        for name in datasets:
            _check_files(datasets[name])
        for name, dataset in datasets.items():
            pool = load_pool(Dataset(**dataset.model_dump(exclude=_SUBSET_KEYS)))
            loaded[name] = _select(pool, dataset)
    except InputError as error:
        raise InputError(f"Data set {name}: {error}") from None
    return loaded


def _named(dataset: Dataset) -> Named | None:
    """Find the published set that a data set reads, unless it has a train file of its own."""
    return NAMED.get(dataset.source or "") if dataset.train is None else None


def _check_files(dataset: Dataset) -> None:
    if dataset.train is None and dataset.source not in NAMED_PAIRS:
        raise InputError(f"Give it a `train` file, or a `source`: {', '.join(NAMED_PAIRS)}.")
    for split in SPLITS:
        if path := getattr(dataset, split):
            split_path(path)
    if str(dataset.vectors) in NAMED_VECTORS:
        check_obtainable(NAMED[str(dataset.vectors)].files["vectors"])
    else:
        locate_vectors(dataset)


def _load_pool(dataset: Dataset) -> _Pool:
    named = _named(dataset)
    paths: dict[str, Path | None] = {split: getattr(dataset, split) for split in SPLITS}
    if named:
        _log.info("%s", named.terms)
        paths |= {split: paths[split] or fetch(file) for split, file in named.files.items()}
    texts = {} if paths["train"] else {"train": synthetic_pairs()}
    texts |= {split: read_pairs(path, dataset) for split, path in paths.items() if path}
    for file in texts.values():
        if error := file.excess_rejections(dataset.max_rejected):
            raise InputError(error)
    labels = [file.required_labels() for file in texts.values()]

    language = dataset.language or (named.language if named else None)
    source = tokenise_files([*texts.values()], dataset.model_copy(update={"language": language}))
    vectors = load_vectors(source.words, dataset)
    if dataset.vectors and not vectors.found.any():
        raise InputError(f"{dataset.vectors} has none of the words. Is it in their language?")
    check = inspect_files([*texts.values()], source, None, dataset)
    for file, facts in zip(texts.values(), (check, *check.others), strict=True):
        if file.name != "synthetic":
            _log.info("%s: %s", file.name, facts.describe())
        if file.rejected:
            _log.warning("%s: rejected %s.", file.name, file.first_rejections())
    if vectors.undecodable:
        _log.warning("%s: words skipped as not UTF-8: %d.", dataset.vectors, vectors.undecodable)

    files = dict(zip(texts, map(Split, source.pairs, labels), strict=True))
    if named and named.clean_up:
        kept = quality.consistent_rows(files["train"].pairs, files["train"].labels)
        dropped, files["train"] = len(files["train"]) - len(kept), files["train"].take(kept)
        _log.info("As in the paper, %d repeated or contradictory train rows are left out.", dropped)
    return _Pool(files, source, vectors, sum(len(file.rejected) for file in texts.values()))


def _select(pool: _Pool, dataset: Dataset) -> tuple[Corpus, DatasetRecord]:
    """Keep the chosen pairs, and only the sentences and words that they use."""
    source = pool.source
    files = pool.files | {"train": _before_split(pool.files, dataset)}
    rows = choose_rows(dataset, {name: file.pairs for name, file in files.items()})
    splits = {split: files[rows[split][0]].take(rows[split][1]) for split in SPLITS}
    too_long = source.sentences.lengths(splits["train"].pairs).max(axis=1) > (
        dataset.max_words or np.inf
    )
    if too_long.all():
        raise InputError(
            f"Every training pair has over {dataset.max_words} words. Raise max_words."
        )
    splits["train"] = splits["train"].take(np.flatnonzero(~too_long))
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
        raw=Strings.of(source.texts[number] for number in used.tolist()),
        words=Strings.of(source.words[number] for number in words.tolist()),
        vectors=pool.vectors.values[words],
        overlap=jaccard(source.sentences, splits["train"].pairs),
        mirrored=dataset.swap_before_split,
        **{name: replace(splits[name], pairs=parts[index]) for index, name in enumerate(SPLITS)},
    )
    positives = float(corpus.test.labels.mean())
    coverage = float(pool.vectors.found[sentences.tokens].mean())
    return corpus, DatasetRecord(
        digest=corpus.digest,
        synthetic=dataset.train is None and dataset.source == "synthetic",
        language=source.language,
        table=dataset.table,
        train_pairs=len(corpus.train),
        dev_pairs=len(corpus.dev),
        test_pairs=len(corpus.test),
        majority_accuracy=max(positives, 1 - positives),
        vector_coverage=coverage if dataset.vectors else None,
        rejected_rows=pool.rejected_rows,
        long_pairs_left_out=int(too_long.sum()),
        pairs_also_in_train=sum(
            quality.count_shared_pairs(splits[split].pairs, splits["train"].pairs)
            for split in ("dev", "test")
        ),
    )


def _before_split(files: dict[str, Split], dataset: Dataset) -> Split:
    """Draw the sample from the train file, and add its mirror image if that comes first."""
    whole = files["train"]
    if dataset.sample:
        if dataset.sample > len(whole):
            raise InputError(f"sample is above the {len(whole):,} pairs of the file. Lower it.")
        whole = whole.take(
            np.sort(shuffled(len(whole), "sample", dataset.split_seed)[: dataset.sample])
        )
    if not dataset.swap_before_split:
        return whole
    if len(files) > 1:
        raise InputError(
            "swap_before_split makes dev and test from the train file. Remove their files."
        )
    return Split(np.concatenate([whole.pairs, whole.pairs[:, ::-1]]), np.tile(whole.labels, 2))


def _renumber(values: Indices) -> tuple[Indices, Indices]:
    """Number values by first appearance, so that rows left out cannot change a digest."""
    distinct, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return distinct[order], np.argsort(order)[inverse]
