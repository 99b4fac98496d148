"""Forward loss correction (Patrini et al. 2017), with a known transition matrix."""

import torch
from torch import Tensor

from lnrc.config.noise import NoiseRate
from lnrc.methods.base import Method
from lnrc.methods.learner import Batch, Learner, Setup
from lnrc.utils.errors import InputError


class Forward(Method):
    """The network predicts the true label, which is then flipped with probability `rho`.

    Positives are flipped at `rho` + `skew`, and negatives at `rho` - `skew`.
    """

    name = "forward"
    title = "Forward"
    replayable = True
    needs_noise = True

    rho: NoiseRate
    skew: float = 0.0

    def check(self, epochs: int) -> None:
        """Refuse a skew that would make one class's flip rate negative."""
        if abs(self.skew) > self.rho:
            raise InputError(f"skew is {self.skew:g}, but must lie within ±rho ({self.rho:g}).")

    def learner(self, setup: Setup) -> Learner:
        """Build a learner that scores the flipped prediction."""
        return _Corrected(self.rho - self.skew, self.rho + self.skew, setup)


class _Corrected(Learner):
    log_transition: Tensor

    def __init__(self, negative: float, positive: float, setup: Setup) -> None:
        super().__init__(setup.new_network())
        transition = torch.tensor([[1 - negative, negative], [positive, 1 - positive]])
        self.register_buffer("log_transition", transition.log())

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        joint = logits.log_softmax(1) + self.log_transition.T[batch.labels]
        return -joint.logsumexp(1).mean()
