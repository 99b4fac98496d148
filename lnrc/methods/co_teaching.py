"""Co-teaching (Han et al. 2018): each of two networks learns from what the other finds easy."""

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn

from lnrc.config.noise import NoiseRate
from lnrc.config.space import Range, Space
from lnrc.methods.base import Method
from lnrc.methods.learner import Batch, Learner, Setup, Step, cross_entropies


class CoTeaching(Method):
    """The share of each batch that is forgotten rises to τ = `forget` * `rho` in `ramp` epochs."""

    name = "co-teaching"
    title = "Co-teaching"
    replayable = True
    needs_noise = True
    networks = 2

    rho: NoiseRate
    forget: float = Field(1.0, ge=0, le=2)
    ramp: PositiveFloat = 1.0

    @classmethod
    def space(cls, epochs: int) -> Space:
        """Search τ/ρ and the length of the ramp."""
        return {
            "forget": Range(low=0.5, high=1.25, step=0.25),
            "ramp": Range(low=0.5, high=min(4, epochs), step=0.5),
        }

    def learner(self, setup: Setup) -> Learner:
        """Build both networks. The first is the one that is tested."""
        return _Peers(self, setup)

    def kept(self, batch_size: int, elapsed: Tensor) -> Tensor:
        """Count the pairs of a batch that each network learns from: at least one."""
        share = 1 - self.forget * self.rho * (elapsed / self.ramp).clamp(max=1)
        return (share * batch_size + 0.5).floor().clamp(min=1).long()


class _Peers(Learner):
    def __init__(self, method: CoTeaching, setup: Setup) -> None:
        super().__init__(setup.new_network())
        self.peer = setup.new_network()
        self.method = method

    def forward(self, batch: Batch) -> Step:
        logits = self.network(batch.pairs).float()
        own = cross_entropies(logits, batch.labels)
        peers = cross_entropies(self.peer(batch.pairs).float(), batch.labels)
        kept = self.method.kept(len(own), batch.clock)
        return Step(_mean_of_easiest(own, peers, kept) + _mean_of_easiest(peers, own, kept), logits)

    def clipped_apart(self) -> list[nn.Module]:
        return [self.network, self.peer]


def _mean_of_easiest(losses: Tensor, judged_by: Tensor, count: Tensor) -> Tensor:
    """Average the losses of the `count` pairs that are lowest in `judged_by`."""
    order = judged_by.detach().argsort(stable=True)
    chosen = torch.arange(len(order), device=order.device) < count
    return (losses.gather(0, order) * chosen).sum() / count
