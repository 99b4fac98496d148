"""Early-learning regularisation (Liu et al. 2020)."""

import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor

from lnrc.config.space import Space
from lnrc.methods.base import Method
from lnrc.methods.learner import Batch, Learner, Setup

_LEAST_PROBABILITY = 1e-4


class EarlyLearning(Method):
    """Adds λ·ln(1 − ⟨p, t⟩) to the cross-entropy, where t is a running mean of a pair's p.

    A network predicts the true labels before it memorises the wrong ones, and t remembers that.
    `strength` is the paper's λ, and `momentum` its β.
    """

    name = "elr"
    title = "ELR"
    replayable = True

    strength: NonNegativeFloat = 3.0
    momentum: float = Field(0.7, ge=0, lt=1)

    @classmethod
    def space(cls, epochs: int) -> Space:
        """Search around the paper's values."""
        return {"strength": [0.5, 1.0, 3.0, 5.0, 7.0], "momentum": [0.5, 0.7, 0.9]}

    def learner(self, setup: Setup) -> Learner:
        """Build a learner that keeps each pair's target."""
        return _Regularised(self, setup)


class _Regularised(Learner):
    targets: Tensor

    def __init__(self, method: EarlyLearning, setup: Setup) -> None:
        super().__init__(setup.new_network())
        self.method = method
        self.register_buffer("targets", torch.zeros(setup.pairs, 2))

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        p, beta = logits.softmax(1), self.method.momentum
        t = beta * self.targets[batch.rows] + (1 - beta) * p.detach()
        self.targets[batch.rows] = t
        disagreement = (1 - (p * t).sum(1)).clamp(min=_LEAST_PROBABILITY)
        return super().objective(logits, batch) + self.method.strength * disagreement.log().mean()
