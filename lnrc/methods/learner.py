"""The learner: a PyTorch module that turns a batch into an objective, and owns the answer."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from lnrc.corpus.corpus import Corpus
from lnrc.methods.predictor import Predictor
from lnrc.utils.arrays import Floats, Labels


@dataclass(frozen=True)
class Setup:
    """What a learner is built from. Each call of `new_network` has its own initial weights."""

    new_network: Callable[[], nn.Module]
    epochs: int
    corpus: Corpus
    """The texts and the training pairs, with their noisy labels. It has no dev or test pair."""
    device: str
    log_odds: Callable[[nn.Module], Floats]
    """Scores every training pair with a network, without dropout. Call it in `begin_epoch`."""
    log: Callable[[str, float | Tensor], None]
    """Records a scalar for the present epoch. Several values of one name are averaged."""
    trusted: Labels | None = None
    """If the method `needs_trusted`: the true label of each trusted pair, and -1 for the rest."""

    @property
    def pairs(self) -> int:
        """The number of training pairs."""
        return len(self.corpus.train)

    @property
    def labels(self) -> Labels:
        """The noisy label of each training pair."""
        return self.corpus.train.labels.copy()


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

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> Step:
        """Run the network, and ask `objective` what to make of its logits."""
        logits = self.network(batch.pairs).float()
        # A loss is computed in float32. The meta device has no autocast to turn off.
        with nullcontext() if logits.is_meta else torch.autocast(logits.device.type, enabled=False):
            return Step(self.objective(logits, batch), logits)

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        """Return the mean cross-entropy."""
        return nn.functional.cross_entropy(logits, batch.labels)

    def begin_epoch(self, epoch: int) -> None:
        """Refresh any state before an epoch. Epochs count from 0, across stages."""

    def end_step(self) -> None:
        """Refresh any state after the optimiser's step."""

    def own_optimisers(self) -> list[torch.optim.Optimizer]:
        """Build optimisers for parameters that are not to be stepped or clipped with the rest."""
        return []

    def noise_scores(self) -> Tensor | Floats | None:
        """Return a score for each training pair that is higher for a wrong label, if it has one."""
        return None

    def clipped_apart(self) -> list[nn.Module]:
        """List the parts whose gradients are clipped separately."""
        return [self]

    def as_predictor(self) -> Predictor:
        """Return what is validated, tested and exported."""
        return Predictor(self.network)

    def estimated_flip_rates(self) -> tuple[float, float] | None:
        """Return the learner's estimate of the noise in negatives and positives, if it has one."""
        return None

    def fit_without_steps(self) -> tuple[float, Floats]:
        """Return the training loss and each pair's margin, if the method trains no network."""
        raise NotImplementedError


def cross_entropies(logits: Tensor, labels: Tensor) -> Tensor:
    """Return each pair's cross-entropy."""
    return nn.functional.cross_entropy(logits, labels, reduction="none")
