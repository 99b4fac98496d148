"""`lnrc train`: search one cell in this process, and save its winner as a model."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from lnrc.auditing.review import Review
from lnrc.config.resources import Resources
from lnrc.config.settings import Params
from lnrc.encoders.encoder import encoder_advice
from lnrc.execution.sweep import run_cell
from lnrc.inference.classifier import Classifier
from lnrc.inference.model_folder import Quality, SavedModel, save_model
from lnrc.methods.with_label_model import encoder_of
from lnrc.reading.pairs import TextPairs
from lnrc.search.plan import Cell
from lnrc.shipping.assemble import AGAINST, assemble, calibrate, set_threshold, sides
from lnrc.shipping.baseline import cosine_model, is_clearly_behind
from lnrc.shipping.thresholds import Aim, Threshold, measure, threshold_for
from lnrc.shipping.training_data import TrainingData
from lnrc.utils.arrays import Floats
from lnrc.utils.errors import LnrcError

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Baseline:
    """The scores of the plainest rival, whose threshold has the same aim as the model's."""

    name: str
    dev: Quality
    test: Quality | None


@dataclass(frozen=True)
class Trained:
    """What `lnrc train` reports. Scores are against the labels as given, which are unverified."""

    folder: str
    method: str
    train_pairs: int
    best_epoch: int | None
    threshold: float
    dev: Quality
    test: Quality | None
    baseline: Baseline
    choice: Threshold
    """What the threshold was chosen for, and what others would give."""
    estimated_noise_rates: tuple[float, float] | None
    """For negatives and for positives."""
    review: Review | None
    searched: Params
    """What a search chose, if there was one."""
    advice: str | None
    """What a pretrained encoder would add, if the method could have used one."""


def train_model(
    cell: Cell, data: TrainingData, resources: Resources, aim: Aim, out: Path
) -> Trained:
    """Train a cell, set the threshold for an aim, and write the model to `out`."""
    corpus, device = data.corpus, torch.device(resources.device)
    cell.space.first.model.warn_of_cuts(corpus, corpus.train.pairs)
    params, record, weights = run_cell(cell, resources)
    config = cell.space.base.with_values(params)
    encoder = encoder_of(config.method)
    saved = assemble(corpus, data.options, config, record, weights, encoder)
    saved, truth = calibrate(saved, corpus, config, record, device)
    against = AGAINST[config.selection]
    if (checked := data.dev_verdicts >= 0).any():
        truth = np.where(checked, data.dev_verdicts, truth)
        against = f"{checked.sum():,} verdicts, and elsewhere {against}"

    rival, dev = cosine_model(saved, corpus, encoder), sides(corpus, corpus.dev)
    own, theirs = (Classifier(each, device).probabilities(*dev) for each in (saved, rival))
    if is_clearly_behind(own, theirs, corpus.dev.labels):
        _log.warning(
            "On dev, %s is clearly behind %s, so that is saved in its place.",
            *(saved.card.method, rival.card.method),
        )
        saved = rival
    saved, choice = set_threshold(saved, corpus, truth, against, aim, device)
    rival = rival.with_card(threshold=_rivals_threshold(theirs, truth, aim))
    rival = rival.with_card(
        quality={"dev": measure(theirs, corpus.dev.labels, rival.card.threshold)}
    )
    saved, rival = (_tested(each, data.test, device) for each in (saved, rival))
    save_model(saved, out)
    return Trained(
        folder=str(out),
        method=saved.card.method,
        train_pairs=len(corpus.train),
        best_epoch=record.best_epoch,
        threshold=saved.card.threshold,
        dev=saved.card.quality["dev"],
        test=saved.card.quality.get("test"),
        baseline=Baseline(
            rival.card.method, rival.card.quality["dev"], rival.card.quality.get("test")
        ),
        choice=choice,
        estimated_noise_rates=record.estimated_rates,
        review=data.review,
        searched={
            name: params[name] for name in cell.space.axes if name in params and cell.trials > 1
        },
        advice=None if encoder or not saved.lexical else encoder_advice(corpus),
    )


def _rivals_threshold(probabilities: Floats, truth: Floats, aim: Aim) -> float:
    """Fit the baseline's threshold. If it cannot meet the aim, it answers as it is calibrated."""
    with suppress(LnrcError):
        return threshold_for(probabilities, truth, aim)
    return 0.5


def _tested(saved: SavedModel, test: TextPairs | None, device: torch.device) -> SavedModel:
    if not test:
        return saved
    found = Classifier(saved, device).probabilities(test.first, test.second)
    quality = measure(found, test.required_labels(), saved.card.threshold)
    return saved.with_card(quality=saved.card.quality | {"test": quality})
