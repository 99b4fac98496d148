"""Generalised cross-entropy (Zhang and Sabuncu 2018), plain or truncated: the paper's Tq."""

import torch
from pydantic import Field
from torch import Tensor

from lnrc.config.settings import Count, Params
from lnrc.config.space import Range, Space
from lnrc.methods.base import Method
from lnrc.methods.learner import Batch, Learner, Setup, cross_entropies


class GCE(Method):
    """The loss is (1 - p^q) / q. After `warm_up` epochs, pairs with p ≤ `kappa` have no weight."""

    name = "gce"
    title = "Tq"
    replayable = True
    needs_noise = True

    q: float = Field(0.7, gt=0, le=1)
    kappa: float = Field(0.0, ge=0, lt=1)
    warm_up: Count = 2

    @classmethod
    def defaults(cls, epochs: int) -> Params:
        """Clip the warm-up to the number of epochs."""
        return {"warm_up": min(2, epochs)}

    @classmethod
    def space(cls, epochs: int) -> Space:
        """Search q, the threshold and the warm-up."""
        return {
            "q": Range(low=0.3, high=0.9, step=0.1),
            "kappa": Range(low=0, high=0.5, step=0.1),
            "warm_up": Range(low=min(2, epochs), high=min(5, epochs)),
        }

    def learns_as(self) -> Method:
        """Drop `warm_up` when `kappa` is 0, since nothing is then truncated."""
        return self if self.kappa else GCE(q=self.q)

    def learner(self, setup: Setup) -> Learner:
        """Build a learner that remembers each pair's latest p."""
        return _Truncating(self, setup)


class _Truncating(Learner):
    probabilities: Tensor
    weights: Tensor

    def __init__(self, method: GCE, setup: Setup) -> None:
        super().__init__(setup.new_network())
        self.method = method
        self.register_buffer("probabilities", torch.ones(setup.pairs))
        self.register_buffer("weights", torch.ones(setup.pairs))

    def begin_epoch(self, epoch: int) -> None:
        if self.method.kappa and epoch >= self.method.warm_up:
            kept = self.probabilities > self.method.kappa
            self.weights.copy_(kept | ~kept.any())

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        log_p = -cross_entropies(logits, batch.labels)
        self.probabilities[batch.rows] = log_p.detach().exp().to(self.probabilities.dtype)
        losses = -torch.expm1(self.method.q * log_p) / self.method.q
        return (losses * self.weights[batch.rows]).mean()
