"""`lnrc train`: from a file of pairs to a model's folder."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from lnrc.auditing.review import COLUMN, Review, Verdicts, read_review
from lnrc.data.corpus import Corpus, Reviewed, Split
from lnrc.data.pairs import read_pairs
from lnrc.data.quality import count_shared_pairs
from lnrc.data.reading.formats import Readable
from lnrc.data.splits import held_out_for_dev
from lnrc.errors import InputError
from lnrc.methods import Method
from lnrc.shipping.bundle import Quality, check_destination, save_bundle
from lnrc.shipping.classifier import Classifier
from lnrc.shipping.packing import pack
from lnrc.shipping.quality import measure, threshold_for
from lnrc.spec import Dataset, Language
from lnrc.store.pools import make_pool
from lnrc.training.local import train_here
from lnrc.training.training import Conditions, Training

_FEW_OF_A_CLASS = 20

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Order:
    """What to train, and how to finish it."""

    conditions: Conditions
    method: Method
    seed: int
    device: torch.device
    corrections: "Readable | None"
    target_precision: float | None


@dataclass(frozen=True)
class Trained:
    """What `lnrc train` reports. Scores are against the labels as given, which are unverified."""

    folder: str
    method: str
    train_pairs: int
    best_epoch: int
    threshold: float
    dev: Quality
    test: Quality | None
    estimated_noise_rates: tuple[float, float] | None
    """For negatives and for positives."""
    review: Review | None


def train_model(
    sources: Mapping[str, Readable], options: Dataset, order: Order, out: Path
) -> Trained:
    """Train on `sources["train"]`, and hold dev pairs out of it unless they are given."""
    if order.target_precision is not None and not 0 < order.target_precision <= 1:
        raise InputError("--target-precision must lie above 0 and not above 1. Write 90% as 0.9.")
    check_destination(out)
    corpus, language, review = _load(sources, options, order.corrections)

    # The loop's own test is not used: the scores below are those of the model as it is shipped.
    untested = replace(corpus, test=corpus.dev.take(np.arange(1)))
    trainer = train_here(
        Training(untested, order.conditions, order.method, order.seed), order.device
    )
    outcome, guide = trainer.outcome(), trainer.learner.guide
    assert outcome.weights is not None
    assert outcome.record.best_epoch is not None
    bundle = pack(
        corpus,
        options.model_copy(update={"language": language}),
        order.method.name,
        outcome.record.blend,
        network=(order.conditions.model, outcome.weights) if order.method.networks else None,
        lexical=guide.lexical if guide else None,
    )

    classifier, threshold = Classifier(bundle, order.device), bundle.card.threshold
    scored = {"dev": corpus.dev} | ({"test": corpus.test} if "test" in sources else {})
    found = {
        name: classifier.probabilities(*_sides(corpus, split)) for name, split in scored.items()
    }
    if order.target_precision:
        threshold = threshold_for(found["dev"], corpus.dev.labels, order.target_precision)
    quality = {name: measure(found[name], scored[name].labels, threshold) for name in scored}
    if len(np.unique(found["dev"] >= threshold)) == 1:
        _log.warning("The model gives every dev pair the same label.")
    card = bundle.card.model_copy(update={"threshold": threshold, "quality": quality})
    save_bundle(replace(bundle, card=card), out)
    return Trained(
        folder=str(out),
        method=order.method.name,
        train_pairs=len(corpus.train),
        best_epoch=outcome.record.best_epoch,
        threshold=threshold,
        dev=quality["dev"],
        test=quality.get("test"),
        estimated_noise_rates=outcome.record.estimated_rates,
        review=review,
    )


def _load(
    sources: Mapping[str, Readable], options: Dataset, corrections: "Readable | None"
) -> tuple[Corpus, Language, Review | None]:
    """Split by the labels as they were, so that corrections move no pair between train and dev."""
    files = {name: read_pairs(source, options) for name, source in sources.items()}
    verdicts = Verdicts() if corrections is None else read_review(corrections, files["train"])
    if corrections is not None and not verdicts.by_pair:
        _log.warning("The corrections have nothing under %s. Were they saved?", COLUMN)
    pool = make_pool(files, options)
    before, splits = pool.files["train"], dict(pool.files)
    mended = Split(before.pairs, verdicts.apply(files["train"]))
    held = np.zeros(len(before), bool) if "dev" in splits else held_out_for_dev(before)
    rows = np.flatnonzero(~held)
    splits["train"] = mended.take(rows)
    splits.setdefault("dev", mended.take(np.flatnonzero(held)))
    for name in splits.keys() - {"train"}:
        if shared := count_shared_pairs(splits[name].pairs, splits["train"].pairs):
            _log.warning(
                "%s pairs that are also in train, and inflate the scores: %d.", name.title(), shared
            )
    if np.bincount(splits["dev"].labels, minlength=2).min() < _FEW_OF_A_CLASS:
        _log.warning(
            "Dev has under %d pairs of one class, so its scores are rough.", _FEW_OF_A_CLASS
        )
    corpus = pool.corpus({"test": splits["dev"]} | splits, options.max_tokens)
    if not verdicts.by_pair:
        return corpus, pool.source.language, None
    reviewed = Reviewed(np.isin(rows, list(verdicts.by_pair)), before.labels[rows])
    return replace(corpus, reviewed=reviewed), pool.source.language, verdicts.summary()


def _sides(corpus: Corpus, split: Split) -> list[list[str]]:
    return [[corpus.raw[number] for number in side] for side in split.pairs.T.tolist()]
