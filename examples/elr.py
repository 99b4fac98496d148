"""Early-learning regularisation (Liu et al. 2020), as a plug-in with state for each pair."""

import torch
from torch import Tensor

from lnrc.plugin import Batch, Learner, Method, Range, Setup


class ELR(Method):
    """Pulls each prediction towards its own running mean, which remembers the early epochs."""

    name = "elr"
    title = "ELR"
    replayable = True  # Its state is a buffer that it changes in place.

    strength: float = 3.0
    momentum: float = 0.7

    @classmethod
    def space(cls, epochs: int) -> dict[str, Range | list[float]]:
        """Say what Optuna may try."""
        return {"strength": Range(low=1, high=7, step=2), "momentum": [0.5, 0.7, 0.9]}

    def learner(self, setup: Setup) -> Learner:
        """Say how to learn."""
        return Regularised(self, setup)


class Regularised(Learner):
    """The targets are a buffer, so they follow the device and are in every checkpoint."""

    def __init__(self, method: ELR, setup: Setup) -> None:
        super().__init__(setup.new_network())
        self.method = method
        self.register_buffer("targets", torch.zeros(setup.pairs, 2))

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        """Add the regulariser to the cross-entropy."""
        predicted = logits.softmax(1).clamp(1e-4, 1 - 1e-4)
        targets = predicted.detach().lerp(self.targets[batch.rows], self.method.momentum)
        self.targets[batch.rows] = targets
        regulariser = (1 - (predicted * targets).sum(1)).log().mean()
        return super().objective(logits, batch) + self.method.strength * regulariser
