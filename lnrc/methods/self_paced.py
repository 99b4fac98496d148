"""Self-paced learning (Kumar et al. 2010; Jiang et al. 2015): easy pairs, by the present loss."""

from typing import Literal

import torch
from pydantic import Field, NonNegativeInt
from torch import Tensor

from lnrc.config.space import Range, Space
from lnrc.methods.base import Method
from lnrc.methods.learner import Batch, Learner, Setup, cross_entropies


class SelfPaced(Method):
    """After `warm_up` epochs, the threshold γ is a quantile of each batch's losses."""

    name = "self-paced"
    title = "Self-paced"
    replayable = True

    weighting: Literal["hard", "linear"] = "hard"
    start: float = Field(0.5, gt=0, le=1)
    end: float = Field(0.9, gt=0, le=1)
    warm_up: NonNegativeInt = 1

    @classmethod
    def space(cls, epochs: int) -> Space:
        """Search the weighting, both ends of the schedule and the warm-up."""
        return {
            "weighting": ["hard", "linear"],
            "start": Range(low=0.3, high=0.7, step=0.1),
            "end": Range(low=0.6, high=1, step=0.1),
            "warm_up": Range(low=1, high=min(2, epochs)),
        }

    def learner(self, setup: Setup) -> Learner:
        """Build a learner that weighs each batch anew, so a dropped pair can return."""
        return _Paced(self, setup)

    def quantile(self, epoch: Tensor, epochs: int) -> Tensor:
        """Rise from `start`, just after the warm-up, to `end` in the last epoch. Never fall."""
        progress = (epoch - self.warm_up) / max(1, epochs - 1 - self.warm_up)
        return self.start + max(0, self.end - self.start) * progress.clamp(0, 1)


class _Paced(Learner):
    def __init__(self, method: SelfPaced, setup: Setup) -> None:
        super().__init__(setup.new_network())
        self.method, self.epochs = method, setup.epochs

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        losses, epoch = cross_entropies(logits, batch.labels), batch.clock.floor()
        weights = torch.where(epoch < self.method.warm_up, 1, self._weights(losses.detach(), epoch))
        return (losses * weights).sum() / weights.sum()

    def _weights(self, losses: Tensor, epoch: Tensor) -> Tensor:
        threshold = _quantile(losses, self.method.quantile(epoch, self.epochs))
        easy = losses < threshold
        weights = torch.where(easy, 1 - losses / threshold, 0)
        if self.method.weighting == "hard":
            weights = easy.to(losses.dtype)
        # A batch of one, or of equal losses, has none below its threshold.
        return torch.where(weights.sum() > 0, weights, (losses == losses.min()).to(losses.dtype))


def _quantile(values: Tensor, share: Tensor) -> Tensor:
    """Interpolate as `torch.quantile` does, which would read `share` back to check it."""
    ordered, rank = values.sort().values, share.to(values.dtype)[None] * (len(values) - 1)
    return ordered[rank.long()].lerp(ordered[rank.ceil().long()], rank.frac())
