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
from lnrc.data.corpus import Corpus, Reviewed
from lnrc.data.pairs import TextPairs, read_pairs
from lnrc.data.quality import first_copies, is_shared
from lnrc.data.readers.formats import Readable
from lnrc.data.splits import ALL_HELD_OUT, held_out_for_dev
from lnrc.data.tokenised import tokenise_dataset
from lnrc.execution.sweep import run_cell
from lnrc.inference.calibration import blend_to_ship
from lnrc.inference.classifier import Classifier
from lnrc.inference.model_folder import Quality, check_destination, save_model
from lnrc.inference.packing import pack, refuse_one_class, sides
from lnrc.inference.quality import measure, threshold_for
from lnrc.methods.with_encoder import encoder_of
from lnrc.noise.encoder import advice
from lnrc.noise.rates import FlipRates
from lnrc.search.plan import Cell
from lnrc.search.space import SearchSpace
from lnrc.store.records import TableCell
from lnrc.training.hardware import choose_device
from lnrc.utils.arrays import Indices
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
    files = {name: read_pairs(source, options) for name, source in sources.items()}
    corpus, language, review = _load(files, options, request.corrections)

    space = request.space
    method = space.first.method.name
    place = TableCell(
        dataset="pairs", noise=space.first.noise, model="", method=method, title=method
    )
    space.first.model.warn_of_cuts(corpus, corpus.train.pairs)
    cell = Cell(place, corpus, space, request.trials, [request.seed], request.search)
    params, record, exported = run_cell(cell, request.resources)
    config = space.first.with_values(params)
    assert record.best_epoch is not None
    text_options = options.model_copy(update={"language": language})
    saved = pack(corpus, text_options, config, record.blend, exported, encoder_of(config.method))

    device = choose_device(request.resources.device)
    # Where words say nothing of the labels, there is no label model to hold the network to.
    if saved.model and saved.lexical and record.estimated_rates:
        parts = Classifier(saved, device).parts(*sides(corpus, corpus.dev))
        blend = blend_to_ship(*parts, corpus.dev.labels, FlipRates(*record.estimated_rates))
        saved = saved.with_card(blend=blend)
    classifier, threshold = Classifier(saved, device), saved.card.threshold
    scored = {"dev": (classifier.probabilities(*sides(corpus, corpus.dev)), corpus.dev.labels)}
    if request.target_precision:
        threshold = threshold_for(*scored["dev"], request.target_precision)
        saved = saved.with_card(threshold=threshold)
    refuse_one_class(Classifier(saved, device), corpus)
    if test := files.get("test"):
        scored["test"] = classifier.probabilities(test.first, test.second), test.required_labels()
    quality = {name: measure(*each, threshold) for name, each in scored.items()}
    save_model(saved.with_card(quality=quality), out)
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
    files: Mapping[str, TextPairs], options: Dataset, corrections: "Readable | None"
) -> tuple[Corpus, Language, Review | None]:
    """Make a corpus of train and dev, with the corrections and with nothing of the test file."""
    verdicts = Verdicts() if corrections is None else read_review(corrections, files["train"])
    if corrections is not None and not verdicts.by_pair:
        _log.warning("The corrections have nothing under %s. Were they saved?", COLUMN)
    tokenised = tokenise_dataset(files, options)
    before, splits = tokenised.files["train"], dict(tokenised.files)
    same = tokenised.source.identities
    # A verdict holds for every copy of its pair.
    first, reviewed_rows = first_copies(same[before.pairs]), list(verdicts.by_pair)
    verdict = np.full(len(before), -1, np.int8)
    verdict[first[reviewed_rows]] = [each.label for each in verdicts.by_pair.values()]
    checked = verdict[first] >= 0
    mended = replace(before, labels=np.where(checked, verdict[first], before.labels))
    rows, test = np.arange(len(before)), splits.pop("test", None)

    def outside(pairs: Indices, split: str, later: str, theirs: Indices) -> Indices:
        shared = is_shared(same[pairs], same[theirs])
        if shared.all() and split == "train":
            raise InputError(ALL_HELD_OUT)
        if shared.any():
            _log.info("Pairs left out of %s because %s has them: %d.", split, later, shared.sum())
        return np.flatnonzero(~shared)

    if test:
        rows = outside(before.pairs, "train", "test", test.pairs)
    if test and "dev" in splits:
        splits["dev"] = splits["dev"].take(outside(splits["dev"].pairs, "dev", "test", test.pairs))
    if not splits.get("dev"):
        # By the labels as given, so that corrections move no pair.
        held = held_out_for_dev(before.take(rows), same, tokenised.by_query)
        splits["dev"], rows = mended.take(rows[held]), rows[~held]
    rows = rows[outside(before.pairs[rows], "train", "dev", splits["dev"].pairs)]
    splits["train"] = mended.take(rows)
    if np.bincount(splits["dev"].labels, minlength=2).min() < _FEW_OF_A_CLASS:
        _log.warning(
            "Dev has under %d pairs of one class, so its scores are rough.", _FEW_OF_A_CLASS
        )
    corpus = tokenised.corpus(splits, options.max_tokens)
    if not verdicts.by_pair:
        return corpus, tokenised.source.language, None
    reviewed = Reviewed(checked[rows], before.labels[rows])
    return replace(corpus, reviewed=reviewed), tokenised.source.language, verdicts.summary()
