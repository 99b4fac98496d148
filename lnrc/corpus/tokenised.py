"""Labelled files, tokenised and with their vectors: all that a corpus is drawn from."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from lnrc.config.dataset import Dataset
from lnrc.corpus.corpus import NO_PAIRS, Corpus, Split
from lnrc.corpus.groups import group_pairs
from lnrc.corpus.inspection import inspect_files
from lnrc.corpus.splits import SPLITS
from lnrc.corpus.vocabulary import TokenisedFiles, load_vectors, tokenise_files
from lnrc.corpus.votes import Votes, gather_votes
from lnrc.reading.pairs import MATCHES_ALONE, TextPairs
from lnrc.text.sentences import EMPTY, Strings, jaccard
from lnrc.text.vectors import VectorTable
from lnrc.utils.arrays import Indices
from lnrc.utils.errors import InputError

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TokenisedDataset:
    """A data set's labelled files, before any split. Their pairs index `source`'s sentences."""

    files: dict[str, Split]
    source: TokenisedFiles
    vectors: VectorTable
    rejected_rows: int
    rows_without_verdict: int
    by_query: bool
    """Whether the train file's pairs of one first text must stay in one split."""

    def group(self, split: str, file: TextPairs) -> None:
        """Mark which pairs of a split's file are held out together."""
        pairs = self.files[split]
        group = group_pairs(self.source.identities[pairs.pairs], file.groups)
        self.files[split] = replace(pairs, group=group)

    def votes(self, split: str, file: TextPairs) -> Votes | None:
        """Return the votes of the file that a split was read from, if it has any."""
        return gather_votes(file, self.source.identities[self.files[split].pairs])

    def corpus(self, splits: Mapping[str, Split], max_tokens: int) -> Corpus:
        """Make a corpus of some splits, with only the sentences and words that they use."""
        source, chosen = self.source, [splits.get(name, NO_PAIRS) for name in SPLITS]
        if len(np.unique(splits["train"].labels)) < 2:
            raise InputError(
                f"All {len(splits['train']):,} training pairs have the same label. "
                "Give pairs of both."
            )
        used, pairs = _renumber(np.concatenate([split.pairs.ravel() for split in chosen]))
        sentences = source.sentences.take(used, max_tokens)
        words, tokens = _renumber(np.concatenate([[EMPTY], sentences.tokens]))
        parts = np.split(pairs.reshape(-1, 2), np.cumsum([len(split) for split in chosen[:-1]]))
        train, dev, test = (replace(s, pairs=p) for s, p in zip(chosen, parts, strict=True))
        return Corpus(
            sentences=replace(sentences, tokens=tokens[1:].astype(np.int32)),
            raw=Strings.of(source.texts[number] for number in used.tolist()),
            words=Strings.of(source.words[number] for number in words.tolist()),
            vectors=self.vectors.values[words],
            train=train,
            dev=dev,
            test=test,
            overlap=jaccard(source.sentences, splits["train"].pairs),
        )


def tokenise_dataset(files: Mapping[str, TextPairs], options: Dataset) -> TokenisedDataset:
    """Tokenise labelled files, load their vectors, and log a line on what each file holds."""
    for file in files.values():
        if error := file.excess_rejections(options.max_rejected):
            raise InputError(error)
    labels = [file.required_labels() for file in files.values()]
    if len(train := files["train"]) and train.required_labels().all():
        rest = f" Rows with no verdict: {train.no_verdict:,}." if train.no_verdict else ""
        raise InputError(f"All pairs have the same label: {train.name} {MATCHES_ALONE}{rest}")
    source = tokenise_files([*files.values()], options)
    vectors = load_vectors(source.words, options)
    if options.vectors and not vectors.found.any():
        raise InputError(f"{options.vectors} has none of the words. Is it in their language?")
    found = inspect_files([*files.values()], source, None, options)
    for (split, file), facts in zip(files.items(), found, strict=True):
        if facts.label_doubts and split != "test" and not options.trust_labels:
            raise InputError(f"{file.name}: {' '.join(facts.label_doubts)}")
        if file.layout.format != "generated":
            _log.info("%s: %s", file.name, facts.describe())
        if file.rejected:
            _log.warning("%s: rejected %s.", file.name, file.first_rejections())
        for warning in facts.warnings:
            _log.warning("%s: %s", file.name, warning)
    if vectors.undecodable:
        _log.warning("%s: words skipped as not UTF-8: %d.", options.vectors, vectors.undecodable)
    splits = dict(zip(files, map(Split, source.pairs, labels), strict=True))
    return TokenisedDataset(
        splits,
        source,
        vectors,
        rejected_rows=sum(len(file.rejected) for file in files.values()),
        rows_without_verdict=sum(file.no_verdict for file in files.values()),
        by_query=files["train"].layout.by_query,
    )


def _renumber(values: Indices) -> tuple[Indices, Indices]:
    """Number values by first appearance, so that rows left out cannot change a digest."""
    distinct, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return distinct[order], np.argsort(order)[inverse]
