"""`lnrc train`: from a file of pairs to a model's folder."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lnrc.auditing.review import COLUMN, Review, Verdicts, read_review
from lnrc.config.dataset import Dataset, Language
from lnrc.config.resources import Resources
from lnrc.config.search import SearchConfig
from lnrc.config.settings import Params
from lnrc.data.corpus import NO_PAIRS, Corpus, Reviewed, Split
from lnrc.data.pairs import read_pairs
from lnrc.data.quality import count_shared_pairs
from lnrc.data.readers.formats import Readable
from lnrc.data.splits import held_out_for_dev
from lnrc.data.tokenised import tokenise_dataset
from lnrc.execution.sweep import run_cell
from lnrc.inference.calibration import blend_to_ship
from lnrc.inference.classifier import Classifier
from lnrc.inference.model_folder import Quality, check_destination, save_model
from lnrc.inference.packing import pack
from lnrc.inference.quality import measure, threshold_for
from lnrc.methods.with_encoder import encoder_of
from lnrc.noise.encoder import advice
from lnrc.noise.rates import FlipRates
from lnrc.search.plan import Cell
from lnrc.search.space import SearchSpace
from lnrc.store.records import TableCell
from lnrc.training.hardware import choose_device
from lnrc.utils.errors import InputError

_FEW_OF_A_CLASS = 20

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainRequest:
    """What `lnrc train` is asked to train, where, and how to choose the threshold."""

    space: SearchSpace
    trials: int
    search: SearchConfig
    seed: int
    resources: Resources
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
    searched: Params
    """What a search chose, if there was one."""
    advice: str | None = None
    """What a pretrained encoder would add, if the method could have used one."""


def train_model(
    sources: Mapping[str, Readable], options: Dataset, request: TrainRequest, out: Path
) -> Trained:
    """Train on `sources["train"]`, and hold dev pairs out of it unless they are given."""
    if request.target_precision is not None and not 0 < request.target_precision <= 1:
        raise InputError("--target-precision must lie above 0 and not above 1. Write 90% as 0.9.")
    check_destination(out)
    corpus, language, review = _load(sources, options, request.corrections)

    space = request.space
    method = space.first.method.name
    place = TableCell(
        dataset="pairs", noise=space.first.noise, model="", method=method, title=method
    )
    # The scores below are those of the model as it is saved, so the run itself needs no test.
    untested = replace(corpus, test=NO_PAIRS)
    cell = Cell(place, untested, space, request.trials, [request.seed], request.search)
    params, record, exported = run_cell(cell, request.resources)
    config = space.first.with_values(params)
    assert record.best_epoch is not None
    if record.epochs[-1].dev_accuracy is None:
        _log.warning("The training diverged in epoch %d.", len(record.epochs))
    text_options = options.model_copy(update={"language": language})
    saved = pack(corpus, text_options, config, record.blend, exported)

    device = choose_device(request.resources.device)
    # Where words say nothing of the labels, there is no label model to hold the network to.
    if saved.model and saved.lexical and record.estimated_rates:
        parts = Classifier(saved, device).parts(*_sides(corpus, corpus.dev))
        blend = blend_to_ship(*parts, corpus.dev.labels, FlipRates(*record.estimated_rates))
        saved = replace(saved, card=saved.card.model_copy(update={"blend": blend}))

    classifier = Classifier(saved, device)
    threshold = saved.card.threshold
    scored = {"dev": corpus.dev} | ({"test": corpus.test} if "test" in sources else {})
    found = {
        name: classifier.probabilities(*_sides(corpus, split)) for name, split in scored.items()
    }
    if request.target_precision:
        threshold = threshold_for(found["dev"], corpus.dev.labels, request.target_precision)
    quality = {name: measure(found[name], scored[name].labels, threshold) for name in scored}
    if len(np.unique(found["dev"] >= threshold)) == 1:
        _log.warning("The model gives every dev pair the same label.")
    card = saved.card.model_copy(update={"threshold": threshold, "quality": quality})
    save_model(replace(saved, card=card), out)
    return Trained(
        folder=str(out),
        method=method,
        train_pairs=len(corpus.train),
        best_epoch=record.best_epoch,
        threshold=threshold,
        dev=quality["dev"],
        test=quality.get("test"),
        estimated_noise_rates=record.estimated_rates,
        review=review,
        searched={name: params[name] for name in space.axes if request.trials > 1},
        advice=None if encoder_of(config.method) or not saved.lexical else advice(corpus),
    )


def _load(
    sources: Mapping[str, Readable], options: Dataset, corrections: "Readable | None"
) -> tuple[Corpus, Language, Review | None]:
    """Read the files and apply corrections. Dev is held out first, so they move no pair."""
    files = {name: read_pairs(source, options) for name, source in sources.items()}
    verdicts = Verdicts() if corrections is None else read_review(corrections, files["train"])
    if corrections is not None and not verdicts.by_pair:
        _log.warning("The corrections have nothing under %s. Were they saved?", COLUMN)
    tokenised = tokenise_dataset(files, options)
    before, splits = tokenised.files["train"], dict(tokenised.files)
    mended = replace(before, labels=verdicts.apply(files["train"]))
    held = np.zeros(len(before), bool)
    if "dev" not in splits:
        held = held_out_for_dev(before, tokenised.by_query)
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
    corpus = tokenised.corpus(splits, options.max_tokens)
    if not verdicts.by_pair:
        return corpus, tokenised.source.language, None
    reviewed = Reviewed(np.isin(rows, list(verdicts.by_pair)), before.labels[rows])
    return replace(corpus, reviewed=reviewed), tokenised.source.language, verdicts.summary()


def _sides(corpus: Corpus, split: Split) -> list[list[str]]:
    return [[corpus.raw[number] for number in side] for side in split.pairs.T.tolist()]
