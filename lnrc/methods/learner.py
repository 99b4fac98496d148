"""The learner: a PyTorch module that turns a batch into an objective, and owns the answer."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from lnrc.data.corpus import Corpus
from lnrc.methods.predictor import Predictor
from lnrc.models.base import Model
from lnrc.noise.encoder import Encoder
from lnrc.noise.label_model import LabelModel
from lnrc.noise.rates import FlipRates
from lnrc.utils.arrays import Floats, Labels


@dataclass(frozen=True)
class Setup:
    """What a learner is built from. Each call of `new_network` has its own initial weights."""

    new_network: Callable[[], nn.Module]
    pairs: int
    epochs: int
    guide: Callable[..., LabelModel]
    """Fits a label model to the noisy training labels, with an encoder if it is given one."""
    labels: Labels = field(default_factory=lambda: np.zeros(0, np.int8))
    """The noisy label of each training pair."""
    log_odds: Callable[[nn.Module], Floats] = lambda network: np.zeros(0)
    """Scores every training pair with a network, without dropout. Call it in `begin_epoch`."""
    log: Callable[[str, float | Tensor], None] = lambda name, value: None
    """Records a scalar for the present epoch. Several values of one name are averaged."""

    @classmethod
    def of(cls, corpus: Corpus, model: Model, epochs: int, vectors: Tensor | None = None) -> Self:
        """Make the setup for a model on a noisy corpus, whose `vectors` may be on a device."""
        # A copy, since the corpus may lie in memory that other trials share.
        vectors = torch.tensor(corpus.vectors) if vectors is None else vectors
        labels, device = corpus.train.labels.copy(), vectors.device.type

        def guide(encoder: Encoder | None = None) -> LabelModel:
            return LabelModel.fit(corpus, encoder and replace(encoder, device=device))

        return cls(partial(model.build, vectors), len(labels), epochs, guide, labels)


@dataclass(frozen=True)
class Batch:
    """One step's pairs, their noisy labels and their rows in the training set."""

    pairs: Any
    """The network's input, as the model's `collate` made it."""
    labels: Tensor
    rows: Tensor
    elapsed: float
    """The epochs before this step, with the fraction of the present one."""

    @property
    def epoch(self) -> int:
        """The number of finished epochs."""
        return math.floor(self.elapsed)

    @property
    def clock(self) -> Tensor:
        """`elapsed` as a float64 tensor, which still moves on when a step is replayed."""
        return self.rows.new_full((), self.elapsed, dtype=torch.float64)


class Step(NamedTuple):
    """The scalar to minimise, and the tested network's logits."""

    objective: Tensor
    logits: Tensor


class Learner(nn.Module):
    """Turns a batch into an objective. Keep any state in parameters and buffers."""

    def __init__(self, network: nn.Module, guide: LabelModel | None = None) -> None:
        super().__init__()
        self.network = network
        self.guide = guide
        """A label model, whose lexical model is then blended into the predictions."""

    def forward(self, batch: Batch) -> Step:
        """Run the network, and ask `objective` what to make of its logits."""
        logits = self.network(batch.pairs).float()
        with _in_float32(logits):
            return Step(self.objective(logits, batch), logits)

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        """Return the mean cross-entropy."""
        return nn.functional.cross_entropy(logits, batch.labels)

    def begin_epoch(self, epoch: int) -> None:
        """Refresh any state before an epoch. Epochs count from 0, across stages."""

    def end_step(self) -> None:
        """Refresh any state after the optimiser's step."""

    def clipped_apart(self) -> list[nn.Module]:
        """List the parts whose gradients are clipped separately."""
        return [self]

    def as_predictor(self) -> Predictor:
        """Return what is validated, tested and exported."""
        if self.guide is None:
            return Predictor(self.network)
        network = self.network if list(self.network.parameters()) else None
        return Predictor(network, self.guide.lexical, self.guide.rates)

    def estimated_flip_rates(self) -> FlipRates | None:
        """Return the learner's own estimate of the noise, if it has one."""
        return self.guide.rates if self.guide and self.guide.informative else None

    def fit_without_steps(self) -> tuple[float, Floats]:
        """Return the training loss and margins of a learner with no network: cross-fitted ones."""
        assert self.guide is not None
        log_odds, labels = self.guide.signals["lexical"].scores, self.guide.labels
        loss = -self.guide.rates.log_likelihood(log_odds, labels).mean()
        return float(loss), np.where(labels == 1, log_odds, -log_odds)


def _in_float32(logits: Tensor) -> AbstractContextManager[object]:
    """Turn autocast off, so that a loss is computed in float32."""
    return nullcontext() if logits.is_meta else torch.autocast(logits.device.type, enabled=False)


def cross_entropies(logits: Tensor, labels: Tensor) -> Tensor:
    """Return each pair's cross-entropy."""
    return nn.functional.cross_entropy(logits, labels, reduction="none")
