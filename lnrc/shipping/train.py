"""`lnrc train`: search one cell in this process, and save its winner as a model."""

from dataclasses import dataclass
from pathlib import Path

import torch

from lnrc.auditing.review import Review
from lnrc.config.resources import Resources
from lnrc.config.settings import Params
from lnrc.encoders.encoder import encoder_advice
from lnrc.execution.sweep import run_cell
from lnrc.inference.classifier import Classifier
from lnrc.inference.model_folder import Quality, save_model
from lnrc.methods.with_label_model import encoder_of
from lnrc.search.plan import Cell
from lnrc.shipping.assemble import assemble, calibrate
from lnrc.shipping.thresholds import measure
from lnrc.shipping.training_data import TrainingData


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
    estimated_noise_rates: tuple[float, float] | None
    """For negatives and for positives."""
    review: Review | None
    searched: Params
    """What a search chose, if there was one."""
    advice: str | None
    """What a pretrained encoder would add, if the method could have used one."""


def train_model(
    cell: Cell, data: TrainingData, resources: Resources, precision: float | None, out: Path
) -> Trained:
    """Train a cell, set the threshold for any wanted `precision`, and write the model to `out`."""
    corpus, device = data.corpus, torch.device(resources.device)
    cell.space.first.model.warn_of_cuts(corpus, corpus.train.pairs)
    params, record, weights = run_cell(cell, resources)
    config = cell.space.base.with_values(params)
    encoder = encoder_of(config.method)
    saved = assemble(corpus, data.options, config, record, weights, encoder)
    saved = calibrate(saved, corpus, config, record, device, precision)
    if test := data.test:
        found = Classifier(saved, device).probabilities(test.first, test.second)
        quality = measure(found, test.required_labels(), saved.card.threshold)
        saved = saved.with_card(quality=saved.card.quality | {"test": quality})
    save_model(saved, out)
    return Trained(
        folder=str(out),
        method=config.method.name,
        train_pairs=len(corpus.train),
        best_epoch=record.best_epoch,
        threshold=saved.card.threshold,
        dev=saved.card.quality["dev"],
        test=saved.card.quality.get("test"),
        estimated_noise_rates=record.estimated_rates,
        review=data.review,
        searched={
            name: params[name] for name in cell.space.axes if name in params and cell.trials > 1
        },
        advice=None if encoder or not saved.lexical else encoder_advice(corpus),
    )
