"""A learned noise layer (Jindal et al. 2019): the paper's NMwRegu01."""

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from lnrc.config.space import Range, Space
from lnrc.methods.base import Method
from lnrc.methods.learner import Batch, Learner, Setup


class NoiseLayer(Method):
    """Ψ starts as `gain` times the identity, has an L2 penalty of `beta`, and is not tested."""

    name = "noise-layer"
    title = "NMwRegu01"
    replayable = True

    beta: NonNegativeFloat = 0.1
    gain: PositiveFloat = 2.0

    @classmethod
    def space(cls, epochs: int) -> Space:
        """Search the penalty and the initial gain."""
        return {"beta": Range(low=0, high=0.1, step=0.01), "gain": Range(low=1, high=4, step=0.5)}

    def learner(self, setup: Setup) -> Learner:
        """Build the network with Ψ on top."""
        return _Layered(self, setup)


class _Layered(Learner):
    def __init__(self, method: NoiseLayer, setup: Setup) -> None:
        super().__init__(setup.new_network())
        self.beta = method.beta
        self.psi = nn.Parameter(method.gain * torch.eye(2))

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        noisy_logits = (logits.softmax(1)[:, None] * self.psi).sum(2)
        loss = nn.functional.cross_entropy(noisy_logits, batch.labels)
        return loss + self.beta / 2 * self.psi.square().sum()
