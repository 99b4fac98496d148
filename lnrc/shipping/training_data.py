"""The corpus that `lnrc train` learns from: its files, split, with a reviewer's corrections."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lnrc.auditing.review import COLUMN, Review, Verdicts, read_review
from lnrc.config.dataset import Dataset
from lnrc.corpus.corpus import Corpus, Reviewed, Split
from lnrc.corpus.splits import choose_rows
from lnrc.corpus.tokenised import tokenise_dataset
from lnrc.corpus.votes import Votes
from lnrc.label_model.consensus import fit_consensus
from lnrc.reading.formats.opening import Readable
from lnrc.reading.pairs import TextPairs
from lnrc.utils.arrays import Labels

_FEW_OF_A_CLASS = 20
_log = logging.getLogger(__name__)


class TrainingData(NamedTuple):
    """A corpus of train and dev. The test file stands apart, so that it cannot shape the model."""

    corpus: Corpus
    options: Dataset
    """With the language that was detected."""
    test: TextPairs | None
    review: Review | None
    dev_verdicts: Labels
    """A reviewer's label for each dev pair, or -1."""


def load_training_data(
    files: Mapping[str, TextPairs], options: Dataset, corrections: Readable | None
) -> TrainingData:
    """Split the files by their labels as given, so that corrections move no pair."""
    verdicts = Verdicts() if corrections is None else read_review(corrections, files["train"])
    if corrections is not None and not verdicts.by_pair:
        _log.warning("The corrections have nothing under %s. Were they saved?", COLUMN)
    tokenised = tokenise_dataset(files, options)
    verdict, test = verdicts.labels(files["train"]), files.get("test")
    tokenised.group("train", files["train"])
    for name, file in files.items():
        if (votes := tokenised.votes(name, file)) and votes.overlap:
            tokenised.files[name] = _consensus(tokenised.files[name], votes)
            verdict = verdict[votes.first_row] if name == "train" else verdict
            if name == "test":
                first, second = (
                    np.array(t, object)[votes.first_row] for t in (file.first, file.second)
                )
                labels = tokenised.files[name].labels
                test = replace(file, first=[*first], second=[*second], labels=labels)
    given, identities = tokenised.files["train"], tokenised.source.identities
    chosen = choose_rows(
        options, tokenised.files, identities, tokenised.by_query, for_shipping=True
    )
    for name, later in (("train", "dev or test"), ("dev", "test")):
        if count := chosen[name].left_out:
            _log.info("Pairs left out of %s because %s has them: %d.", name, later, count)

    checked = verdict >= 0
    labels = np.where(checked, verdict, given.labels)
    mended = tokenised.files | {"train": replace(given, labels=labels)}

    splits = {name: mended[chosen[name].file].take(chosen[name].rows) for name in ("train", "dev")}
    if np.bincount(splits["dev"].labels, minlength=2).min() < _FEW_OF_A_CLASS:
        _log.warning("Dev has under %d pairs of a class, so its scores are rough.", _FEW_OF_A_CLASS)
    corpus = replace(tokenised.corpus(splits, options.max_tokens), is_for_use=True)
    rows = chosen["train"].rows
    if review := verdicts.summary() if verdicts.by_pair else None:
        corpus = replace(corpus, reviewed=Reviewed(checked[rows], given.labels[rows]))
    options = options.model_copy(update={"language": tokenised.source.language})
    dev = chosen["dev"]
    on_dev = verdict[dev.rows] if dev.file == "train" else np.full(len(dev.rows), -1, np.int8)
    return TrainingData(corpus, options, test, review, on_dev)


def _consensus(rows: Split, votes: Votes) -> Split:
    """Return one row for each pair, with the label that its votes give and their doubt of it."""
    log_odds = fit_consensus(votes).log_odds
    labels, doubt = (log_odds > 0).astype(np.int8), expit(-abs(log_odds))
    return replace(rows.take(votes.first_row), labels=labels, doubt=doubt)
