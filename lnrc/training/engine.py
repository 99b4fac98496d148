"""An engine is how a run's steps and scoring are computed. It is recorded, and in no run's key.

This one is `eager`: each operator runs as Python reaches it, on a batch's own shape. It takes every
method and model. `lnrc.training.static` is the other, and `engine_choice` picks one.
"""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

import torch
from torch import Tensor

from lnrc.corpus.corpus import Split
from lnrc.methods.learner import Learner, Setup
from lnrc.models.evaluator import Evaluator
from lnrc.training.run import Run
from lnrc.training.step import TrainStep


class Engine:
    """Builds the parts of a run that live on a device."""

    name: ClassVar[str] = "eager"

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def setup(self, run: Run, log: Callable[[str, float | Tensor], None] | None = None) -> Setup:
        """Return what the run's learner is built from. `log` takes the scalars that it records."""
        return Setup(
            new_network=partial(run.config.model.build, self.vectors(run)),
            epochs=run.config.training.epochs,
            corpus=run.corpus.training_part(),
            device=self.device.type,
            log_odds=self.evaluator(run, run.corpus.train).network_log_odds,
            log=log or (lambda name, value: None),
            trusted=run.clean.trusted.copy() if run.config.method.needs_trusted else None,
        )

    def vectors(self, run: Run) -> Tensor:
        """Copy the word vectors to the device, since other trials may share the corpus's memory."""
        return torch.tensor(run.corpus.vectors, device=self.device)

    def train_step(self, run: Run, learner: Learner) -> TrainStep:
        """Return what steps the learner."""
        return TrainStep(learner, run.corpus, run.config, self.device)

    def evaluator(self, run: Run, split: Split) -> Evaluator:
        """Return what scores a split's pairs."""
        model, precision = run.config.model, run.config.training.precision
        return Evaluator(run.corpus, split.pairs, model, self.device, precision)
