"""The corpus that `lnrc train` learns from: its files, split, with a reviewer's corrections."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lnrc.auditing.review import COLUMN, Review, Verdicts, read_review
from lnrc.config.dataset import Dataset
from lnrc.corpus.copies import first_copies
from lnrc.corpus.corpus import Corpus, Reviewed
from lnrc.corpus.splits import choose_rows
from lnrc.corpus.tokenised import tokenise_dataset
from lnrc.reading.formats.opening import Readable
from lnrc.reading.pairs import TextPairs

_FEW_OF_A_CLASS = 20
_log = logging.getLogger(__name__)


class TrainingData(NamedTuple):
    """A corpus of train and dev. The test file stands apart, so that it cannot shape the model."""

    corpus: Corpus
    options: Dataset
    """With the language that was detected."""
    test: TextPairs | None
    review: Review | None


def load_training_data(
    files: Mapping[str, TextPairs], options: Dataset, corrections: Readable | None
) -> TrainingData:
    """Split the files by their labels as given, so that corrections move no pair."""
    verdicts = Verdicts() if corrections is None else read_review(corrections, files["train"])
    if corrections is not None and not verdicts.by_pair:
        _log.warning("The corrections have nothing under %s. Were they saved?", COLUMN)
    tokenised = tokenise_dataset(files, options)
    given, identities = tokenised.files["train"], tokenised.source.identities
    chosen = choose_rows(
        options, tokenised.files, identities, tokenised.by_query, for_shipping=True
    )
    for name, later in (("train", "dev or test"), ("dev", "test")):
        if count := chosen[name].left_out:
            _log.info("Pairs left out of %s because %s has them: %d.", name, later, count)

    # A verdict holds for every copy of its pair.
    first, verdict = first_copies(identities[given.pairs]), np.full(len(given), -1, np.int8)
    verdict[first[[*verdicts.by_pair]]] = [each.label for each in verdicts.by_pair.values()]
    checked = verdict[first] >= 0
    labels = np.where(checked, verdict[first], given.labels)
    mended = tokenised.files | {"train": replace(given, labels=labels)}

    splits = {name: mended[chosen[name].file].take(chosen[name].rows) for name in ("train", "dev")}
    if np.bincount(splits["dev"].labels, minlength=2).min() < _FEW_OF_A_CLASS:
        _log.warning("Dev has under %d pairs of a class, so its scores are rough.", _FEW_OF_A_CLASS)
    corpus, rows = tokenised.corpus(splits, options.max_tokens), chosen["train"].rows
    if review := verdicts.summary() if verdicts.by_pair else None:
        corpus = replace(corpus, reviewed=Reviewed(checked[rows], given.labels[rows]))
    options = options.model_copy(update={"language": tokenised.source.language})
    return TrainingData(corpus, options, files.get("test"), review)
