"""Which pairs train, validate and test, and the corpus of those. No pair is in two splits."""

from collections.abc import Container
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from lnrc.config.dataset import Dataset
from lnrc.corpus.copies import count_repeats, is_shared, shares_sentence
from lnrc.corpus.corpus import NO_PAIRS, Corpus, Split
from lnrc.corpus.summary import DatasetSummary
from lnrc.loading.files import LabelledFiles, each_pair_once
from lnrc.loading.gold import with_gold_labels
from lnrc.loading.hold_out import hold_out_pairs, hold_out_rows
from lnrc.loading.tokenised import TokenisedFiles
from lnrc.text.sentences import EMPTY, Strings, jaccard
from lnrc.utils.arrays import Indices
from lnrc.utils.digests import digest, digest_arrays, shuffled
from lnrc.utils.errors import InputError

SPLITS = ("train", "dev", "test")
_MOST_HELD_OUT, _FEWEST = 10_000, 10


class SplitRows(NamedTuple):
    """A split's file, its rows there, and how many it has lost for being in another split too."""

    file: str
    rows: Indices
    left_out: int


def make_corpus(
    loaded: LabelledFiles, dataset: Dataset, held_out: Container[str] = SPLITS
) -> tuple[Corpus, DatasetSummary]:
    """Split files, and describe the result. Only splits in `held_out` are drawn from train."""
    source = loaded.source
    files = loaded.pairs | {"train": _before_split(loaded.pairs, dataset)}
    by_query = source.files["train"].layout.by_query
    chosen = choose_rows(dataset, files, source.look_alikes, held_out, by_query)
    splits = dict.fromkeys(SPLITS, NO_PAIRS)
    splits |= {name: files[file].take(rows) for name, (file, rows, _) in chosen.items()}
    splits = with_gold_labels(splits, dataset) if dataset.gold_column else splits
    for name in () if dataset.splits_rows else ("dev", "test"):
        splits[name] = each_pair_once(splits[name], source.identities, name)
    same = {name: source.identities[each.pairs] for name, each in splits.items()}
    longest = source.sentences.lengths(splits["train"].pairs).max(axis=1)
    if (too_long := longest > (dataset.max_words or np.inf)).all():
        raise InputError(
            f"Every training pair has over {dataset.max_words} words. Raise max_words."
        )
    splits["train"] = splits["train"].take(np.flatnonzero(~too_long))
    corpus, used = _corpus_of(source, splits, dataset)
    if (found := int((corpus.trusted >= 0).sum())) < corpus.trusted_size:
        raise InputError(f"Only {found:,} training pairs have a true label. Lower trusted_size.")
    gold, tokens = corpus.train.gold, source.sentences.take(used, dataset.max_tokens).tokens
    known = np.empty(0) if gold is None else (gold != corpus.train.labels)[gold >= 0]
    positives, new = corpus.test.labels.sum() / max(1, len(corpus.test)), corpus.new_test_rows
    return corpus, DatasetSummary(
        digest=corpus.digest,
        parts={
            "texts": digest([source.texts, [own.labels.tolist() for own in loaded.pairs.values()]]),
            "split": digest_arrays(*(split.pairs for split in splits.values())),
            "tokens": digest([source.words, dataset.max_tokens]),
            "vectors": digest_arrays(source.vectors.values),
        },
        synthetic=source.files["train"].layout.format == "generated",
        language=source.language,
        train_pairs=len(corpus.train),
        dev_pairs=len(corpus.dev),
        test_pairs=len(corpus.test),
        majority_accuracy=max(positives, 1 - positives),
        vector_coverage=source.vectors.found[tokens].mean() if dataset.vectors else None,
        rejected_rows=sum(len(file.rejected) for file in source.files.values()),
        rows_without_verdict=sum(file.no_verdict for file in source.files.values()),
        long_pairs_left_out=too_long.sum(),
        pairs_also_in_train=sum(is_shared(same[n], same["train"]).sum() for n in ("dev", "test")),
        train_pairs_left_out=chosen["train"].left_out,
        dev_pairs_left_out=chosen["dev"].left_out if "dev" in chosen else 0,
        seen_test_pairs=0 if new is None else len(corpus.test) - len(new),
        has_gold=dataset.gold_column is not None,
        wrong_labels=known.mean() if len(known) else None,
        texts_cut=(source.sentences.lengths(used) > dataset.max_tokens).sum(),
        **dataset.model_dump(include={"table", "clean_dev", "raw_rows"}),
    )


def choose_rows(
    dataset: Dataset,
    files: dict[str, Split],
    identities: Indices,
    held_out: Container[str] = SPLITS,
    by_query: bool = False,
) -> dict[str, SplitRows]:
    """Choose each split's rows. `identities` numbers the sentences that must be in one split.

    A split with no file is held out of train: a tenth, and 10,000 pairs at most. Subsets are
    nested, and leave dev and test as they are.
    """
    seed = dataset.split_seed
    left = {name: shuffled(len(own), "split", name, seed) for name, own in files.items()}
    ignores_copies = dataset.split_by == "row" or dataset.swap_before_split
    # Raw rows are held out in whole groups, so only another file's sentences must be sought.
    by_sentence = dataset.split_by == "question" and (len(files) > 1 or not dataset.raw_rows)
    # Dev is held out first, so that it is the same whether or not test is held out too.
    order = ["test", "dev"] if dataset.splits_rows or "test" in files else ["dev", "test"]
    chosen, held, lost, count = {}, NO_PAIRS.pairs, dict.fromkeys(files, 0), 0
    for split in [*order, "train"]:
        for name in () if ignores_copies else {split, "train"} & files.keys():
            own = identities[files[name].pairs[left[name]]]
            shared = shares_sentence(own, held) if by_sentence else is_shared(own, held)
            left[name], lost[name] = left[name][~shared], lost[name] + int(shared.sum())
        # A dev file that is all in test counts as none.
        file = split if split in files and len(left[split]) else "train"
        if file != split and split not in held_out:
            continue
        whole, rows, size = files[file], left[file], getattr(dataset, f"{split}_size")
        tenth = min(_MOST_HELD_OUT, max(1, len(whole) // 10))
        asked = size or (len(rows) if file == split else tenth)
        wanted = max(1, round(asked * len(whole))) if asked < 1 else asked
        _check_enough(split, wanted, len(rows), lost[file])
        if file == split:
            taken = np.arange(len(rows)) < wanted
        elif dataset.splits_rows:
            taken = hold_out_rows(whole, rows, identities, wanted, dataset, by_query)
        else:
            pool = whole.take(in_order := np.sort(rows))
            count = count or len(pool) - count_repeats(identities[pool.pairs])
            if count < _FEWEST:
                raise InputError(f"Training needs {_FEWEST} distinct pairs, and there are {count}.")
            size = size or min(_MOST_HELD_OUT / count, 0.1)
            pairs = size * count if size < 1 else size
            taken = np.isin(rows, in_order[hold_out_pairs(pool, identities, pairs, split, dataset)])
        chosen[split] = SplitRows(file, np.sort(rows[taken]), lost.get(split, 0))
        left[file], held = rows[~taken], np.r_[held, identities[whole.pairs[rows[taken]]]]
    return chosen


def _check_enough(split: str, wanted: int, available: int, lost: int) -> None:
    if lost and not available:
        raise InputError(
            "Every training pair is also in dev or test, so none is left. Give files with "
            "different pairs, or give train alone, and pairs are held out of it."
        )
    if not available:
        raise InputError(
            f"No pair is left for {split}. Give more pairs, or lower dev_size and test_size."
        )
    if wanted > available + lost:
        raise InputError(
            f"{split}_size is {wanted:,}, but only {available:,} pairs are available. "
            f"Lower {split}_size."
        )


def _before_split(files: dict[str, Split], dataset: Dataset) -> Split:
    """Draw the sample from the train file, and add its mirror image if that comes first."""
    whole = files["train"]
    if dataset.sample:
        if dataset.sample > len(whole):
            raise InputError(f"sample is above the {len(whole):,} pairs of the file. Lower it.")
        drawn = shuffled(len(whole), "sample", dataset.split_seed)[: dataset.sample]
        whole = whole.take(np.sort(drawn))
    if not dataset.swap_before_split:
        return whole
    if len(files) > 1:
        raise InputError(
            "swap_before_split makes dev and test from the train file. Remove their files."
        )
    twice = whole.take(np.tile(np.arange(len(whole)), 2))
    return replace(twice, pairs=np.concatenate([whole.pairs, whole.pairs[:, ::-1]]))


def _corpus_of(
    source: TokenisedFiles, splits: dict[str, Split], dataset: Dataset
) -> tuple[Corpus, Indices]:
    """Make a corpus with only the sentences and words in use. Also returns which sentences."""
    if len(np.unique(splits["train"].labels)) < 2:
        count = len(splits["train"])
        raise InputError(f"All {count:,} training pairs have the same label. Give pairs of both.")
    # Numbering by first appearance means that rows left out cannot change a digest.
    pairs, used = pd.factorize(np.concatenate([each.pairs.ravel() for each in splits.values()]))
    sentences = source.sentences.take(used, dataset.max_tokens)
    tokens, words = pd.factorize(np.concatenate([[EMPTY], sentences.tokens]))
    parts = np.split(pairs.reshape(-1, 2), np.cumsum([*map(len, splits.values())])[:-1])
    train, dev, test = (replace(s, pairs=p) for s, p in zip(splits.values(), parts, strict=True))
    return Corpus(
        sentences=replace(sentences, tokens=tokens[1:].astype(np.int32)),
        raw=Strings.of(source.texts[number] for number in used.tolist()),
        words=Strings.of(source.words[number] for number in words.tolist()),
        vectors=source.vectors.values[words],
        train=train,
        dev=dev,
        test=test,
        overlap=jaccard(source.sentences, splits["train"].pairs),
        mirrored=dataset.swap_before_split,
        clean_dev=dataset.clean_dev,
        raw_rows=dataset.raw_rows,
        trusted_size=dataset.trusted_size or 0,
    ), used
