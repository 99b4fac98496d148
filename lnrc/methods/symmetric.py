"""Symmetric cross-entropy (Wang et al. 2019)."""

import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from lnrc.config.space import Space
from lnrc.methods.base import Loss
from lnrc.methods.learner import cross_entropies

_LOG_OF_ZERO = -4.0
"""The paper's A, which stands for ln 0 in the reverse cross-entropy."""


class SymmetricCrossEntropy(Loss):
    """The loss is `alpha` times the cross-entropy, plus `beta` times the reverse one, −A(1 − p)."""

    name = "sce"
    title = "SCE"
    replayable = True

    alpha: NonNegativeFloat = 0.1
    beta: NonNegativeFloat = 1.0

    @classmethod
    def space(cls, epochs: int) -> Space:
        """Search the weight of the cross-entropy. Adam all but ignores the scale of the sum."""
        return {"alpha": [0.01, 0.1, 0.3, 1.0, 3.0, 6.0]}

    def losses(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Return each pair's symmetric cross-entropy."""
        usual = cross_entropies(logits, labels)
        return self.alpha * usual + self.beta * _LOG_OF_ZERO * torch.expm1(-usual)
