"""Forward loss correction (Patrini et al. 2017), with a known transition matrix."""

from typing import ClassVar

import torch
from torch import Tensor

from lnrc.methods.base import Batch, Learner, Method, Setup
from lnrc.spec import NoiseRate


class Forward(Method):
    """The network predicts the true label, which is then flipped with probability `rho`."""

    name: ClassVar[str] = "forward"
    title: ClassVar[str] = "Forward"
    needs_noise: ClassVar[bool] = True

    rho: NoiseRate

    def learner(self, setup: Setup) -> Learner:
        """Build a learner that scores the flipped prediction."""
        return _Corrected(self.rho, setup)


class _Corrected(Learner):
    log_transition: Tensor

    def __init__(self, rho: float, setup: Setup) -> None:
        super().__init__(setup.new_network())
        transition = torch.tensor([[1 - rho, rho], [rho, 1 - rho]])
        self.register_buffer("log_transition", transition.log())

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        joint = logits.log_softmax(1) + self.log_transition.T[batch.labels]
        return -joint.logsumexp(1).mean()
