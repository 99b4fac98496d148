"""How likely each label is to be wrong, and why."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from lnrc.auditing.encoder import Encoder
from lnrc.config.resources import Resources
from lnrc.data.corpus import Corpus
from lnrc.noise.label_model import LabelModel, Signal
from lnrc.noise.rates import FlipRates
from lnrc.noise.votes import count_votes
from lnrc.training.engine import Engine
from lnrc.training.engines import with_engine
from lnrc.training.loop import Trainer
from lnrc.training.run import Run, RunConfig
from lnrc.utils.arrays import Floats
from lnrc.utils.errors import LnrcError
from lnrc.utils.progress_bar import progress_bar

NO_REASON = "none"
# The network has seen the labels, so a weight fitted to them would be too high. This one is fixed.
_DYNAMICS_WEIGHT = 0.4


@dataclass(frozen=True)
class Suspicion:
    """For each training pair: the chance that its label is wrong, and what speaks against it."""

    wrong: Floats
    reasons: list[str]
    rates: FlipRates | None
    """None if they cannot be estimated."""


def suspect(
    corpus: Corpus, network: RunConfig | None, encoder: Encoder | None, resources: Resources
) -> Suspicion:
    """Combine the label model's signals, with a network's and an encoder's if they are given."""
    labels = corpus.train.labels
    signs, against = 2.0 * labels - 1, {}
    if network:
        train = partial(_training_dynamics, Run(corpus, network, seed=0))
        device = torch.device(resources.device)
        label_model, margins = with_engine(train, resources.engine, network, device)
        against["training dynamics"] = margins < 0
    else:
        label_model = LabelModel.fit(corpus)
    lexical = label_model.signals["lexical"].scores
    against["cross-fitted model"] = signs * lexical < 0
    if encoder:
        cosines = encoder.cosines(corpus)
        standard = (cosines - cosines.mean()) / (cosines.std() + 1e-9)
        label_model = label_model.with_signals(encoder=Signal(standard, 0.5, 1))
        against["sentence encoder"] = (
            signs * (cosines - np.quantile(cosines, (lexical < 0).mean())) < 0
        )
    log_odds = label_model.log_odds()
    if network:
        dynamics = signs * margins
        log_odds += _DYNAMICS_WEIGHT * (dynamics - lexical) if label_model.informative else dynamics

    votes = count_votes(corpus.train)
    facts = {
        "contradictory repeat": np.where(labels, votes.repeats_against, votes.repeats_for) > 0,
        "broken triangle": np.where(labels, votes.triangles_against, votes.triangles_for) > 0,
    }
    names, holds = (
        np.array([*facts, *against]),
        np.column_stack([*facts.values(), *against.values()]),
    )
    wrong = abs(label_model.rates.posterior(log_odds, labels) - labels)
    fallback = np.where(wrong > 0.5, "cross-fitted model", NO_REASON).tolist()
    reasons = ["; ".join(names[row]) or other for row, other in zip(holds, fallback, strict=True)]
    return Suspicion(wrong, reasons, label_model.rates if label_model.informative else None)


def _training_dynamics(run: Run, engine: Engine) -> tuple[LabelModel, Floats]:
    """Train `guided` on every pair. Returns its label model, and each pair's mean margin."""
    trainer = Trainer(run, engine, keep_margins=True)
    with progress_bar("Training", run.config.training.epochs * len(run.stages[0].rows)) as show:
        epochs = list(trainer.epochs(show))
    if epochs[0].loss is None:
        raise LnrcError("The training diverged. Lower learning_rate.")
    assert trainer.learner.guide is not None
    return trainer.learner.guide, np.nanmean(trainer.loss_table, axis=0)
