"""Loading the data sets of a spec: reading or downloading their files, and splitting them."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from lnrc.config.dataset import NAMED_PAIRS, NAMED_VECTORS, Dataset
from lnrc.corpus.copies import consistent_rows, is_shared
from lnrc.corpus.corpus import Corpus, Split
from lnrc.corpus.downloads import NAMED, PublishedData, check_obtainable, fetch
from lnrc.corpus.gold import read_gold, reading_gold, with_gold_labels
from lnrc.corpus.splits import SPLITS, choose_rows
from lnrc.corpus.summary import DatasetSummary
from lnrc.corpus.synthetic import synthetic_pairs
from lnrc.corpus.tokenised import TokenisedDataset, tokenise_dataset
from lnrc.corpus.vocabulary import locate_vectors
from lnrc.reading.formats.parts import find_parts
from lnrc.reading.pairs import read_pairs
from lnrc.utils.digests import digest, digest_arrays, shuffled
from lnrc.utils.errors import InputError

_SUBSET_KEYS = {
    "sample", "train_size", "dev_size", "test_size", "max_words", "swap_before_split", "split_by",
    "split_seed", "table", "clean_dev",
}  # fmt: skip

_log = logging.getLogger(__name__)


def load_corpora(datasets: Mapping[str, Dataset]) -> dict[str, tuple[Corpus, DatasetSummary]]:
    """Load data sets and describe them. Every path is checked before the slow work begins."""
    tokenise, loaded = cache(_read_and_tokenise), {}
    try:
        for name in datasets:
            _check_files(datasets[name])
        for name, dataset in datasets.items():
            tokenised = tokenise(Dataset(**dataset.model_dump(exclude=_SUBSET_KEYS)))
            loaded[name] = _split(tokenised, dataset)
    except InputError as error:
        raise InputError(f"Data set {name}: {error}") from None
    return loaded


def _named(dataset: Dataset) -> PublishedData | None:
    """Find the published set that a data set reads, unless it has a train file of its own."""
    return NAMED.get(dataset.source or "") if dataset.train is None else None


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


def _read_and_tokenise(dataset: Dataset) -> TokenisedDataset:
    named = _named(dataset)
    paths: dict[str, Path | None] = {split: getattr(dataset, split) for split in SPLITS}
    if named:
        _log.info("%s", named.terms)
        paths |= {split: paths[split] or fetch(file) for split, file in named.files.items()}
    texts = {} if paths["train"] else {"train": synthetic_pairs()}
    # Only its gold labels count, so a test file need have no others.
    held_out = dataset.model_copy(update={"group_column": None})
    options = {"dev": held_out, "test": reading_gold(held_out) if dataset.gold_column else held_out}
    texts |= {s: read_pairs(path, options.get(s, dataset)) for s, path in paths.items() if path}
    language = dataset.language or (named.language if named else None)
    tokenised = tokenise_dataset(texts, dataset.model_copy(update={"language": language}))
    for split, file in texts.items():
        if dataset.group_column and split == "train":
            tokenised.group(split, file)
        whole, path = tokenised.files[split], paths[split]
        if dataset.gold_column and path:
            gold = whole.labels if split == "test" else read_gold(path, file, dataset)
            whole = replace(whole, gold=gold)
        if dataset.annotator_column and (votes := tokenised.votes(split, file)):
            consensus = (votes.counts[:, 1] > votes.counts[:, 0]).astype(np.int8)
            decided = np.flatnonzero(votes.counts[:, 1] != votes.counts[:, 0])
            whole = replace(whole.take(votes.first_row), labels=consensus).take(decided)
            ties = len(consensus) - len(decided)
            _log.info("%s: each pair has its votes' majority. Ties left out: %d.", file.name, ties)
        tokenised.files[split] = whole
    if named and named.clean_up:
        whole = tokenised.files["train"]
        kept = consistent_rows(whole.pairs, whole.labels)
        dropped, tokenised.files["train"] = len(whole) - len(kept), whole.take(kept)
        _log.info("As in the paper, %d repeated or contradictory train rows are left out.", dropped)
    return tokenised


def _split(tokenised: TokenisedDataset, dataset: Dataset) -> tuple[Corpus, DatasetSummary]:
    """Choose a data set's train, dev and test pairs, and summarise them."""
    source = tokenised.source
    files = tokenised.files | {"train": _before_split(tokenised.files, dataset)}
    chosen = choose_rows(dataset, files, source.identities, tokenised.by_query)
    splits = {split: files[chosen[split].file].take(chosen[split].rows) for split in SPLITS}
    splits = with_gold_labels(splits, dataset) if dataset.gold_column else splits
    same = {split: source.identities[each.pairs] for split, each in splits.items()}
    too_long = source.sentences.lengths(splits["train"].pairs).max(axis=1) > (
        dataset.max_words or np.inf
    )
    if too_long.all():
        raise InputError(
            f"Every training pair has over {dataset.max_words} words. Raise max_words."
        )
    splits["train"] = splits["train"].take(np.flatnonzero(~too_long))
    corpus = replace(
        tokenised.corpus(splits, dataset.max_tokens),
        mirrored=dataset.swap_before_split,
        clean_dev=dataset.clean_dev,
    )
    gold = corpus.train.gold
    known = np.empty(0) if gold is None else (gold != corpus.train.labels)[gold >= 0]
    used = np.unique(np.concatenate([split.pairs for split in splits.values()]))
    positives = float(corpus.test.labels.mean())
    coverage = float(
        tokenised.vectors.found[source.sentences.take(used, dataset.max_tokens).tokens].mean()
    )
    return corpus, DatasetSummary(
        digest=corpus.digest,
        parts={
            "texts": digest([source.texts, [f.labels.tolist() for f in tokenised.files.values()]]),
            "split": digest_arrays(*(split.pairs for split in splits.values())),
            "tokens": digest([source.words, dataset.max_tokens]),
            "vectors": digest_arrays(tokenised.vectors.values),
        },
        synthetic=dataset.train is None and dataset.source == "synthetic",
        language=source.language,
        table=dataset.table,
        train_pairs=len(corpus.train),
        dev_pairs=len(corpus.dev),
        test_pairs=len(corpus.test),
        majority_accuracy=max(positives, 1 - positives),
        vector_coverage=coverage if dataset.vectors else None,
        rejected_rows=tokenised.rejected_rows,
        rows_without_verdict=tokenised.rows_without_verdict,
        long_pairs_left_out=int(too_long.sum()),
        pairs_also_in_train=sum(
            is_shared(same[split], same["train"]).sum() for split in ("dev", "test")
        ),
        train_pairs_left_out=chosen["train"].left_out,
        dev_pairs_left_out=chosen["dev"].left_out,
        has_gold=dataset.gold_column is not None,
        wrong_labels=float(known.mean()) if len(known) else None,
        clean_dev=dataset.clean_dev,
        texts_cut=int((source.sentences.lengths(used) > dataset.max_tokens).sum()),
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
    twice = whole.take(np.tile(np.arange(len(whole)), 2))
    return replace(twice, pairs=np.concatenate([whole.pairs, whole.pairs[:, ::-1]]))


@cache
def synthetic_corpus(train_size: int, vector_size: int) -> Corpus:
    """Return a few generated pairs, for checks that must need no file."""
    dataset = Dataset(
        source="synthetic",
        train_size=train_size,
        dev_size=20,
        test_size=20,
        vector_size=vector_size,
    )
    return load_corpora({"synthetic": dataset})["synthetic"][0]
