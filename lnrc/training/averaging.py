"""A running mean of a network's weights, which is steadier than the weights of any one step."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


class WeightAverage(nn.Module):
    """Follows a network's trainable parameters. Its state is tensors, so a GPU can replay it.

    Step t moves the mean by 1 / (1 + min(t / 3, `span`)) toward the weights, so the poor first
    steps are soon forgotten.
    """

    steps: Tensor

    def __init__(self, network: nn.Module, span: float) -> None:
        super().__init__()
        self._live, self._span = [p for p in network.parameters() if p.requires_grad], span
        self._means = nn.ParameterList(each.detach().clone() for each in self._live)
        self.register_buffer("steps", self._live[0].new_zeros(()))

    @torch.no_grad()
    def update(self) -> None:
        """Take in the weights after an optimiser's step."""
        pull = 1 / (1 + (self.steps.add_(1) / 3).clamp(max=self._span))
        for mean, live in zip(self._means, self._live, strict=True):
            mean.lerp_(live, pull)

    @contextmanager
    def in_network(self) -> Iterator[None]:
        """Give the network the mean as its weights for a while, in the same memory."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    @torch.no_grad()
    def _swap(self) -> None:
        for mean, live in zip(self._means, self._live, strict=True):
            held = live.clone()
            live.copy_(mean)
            mean.copy_(held)
