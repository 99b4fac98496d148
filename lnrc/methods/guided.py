"""The project's own method. It is never told the noise rate.

The network learns a mix of each given label and a label model's posterior for the true one. What
is tested is a running mean of its weights, blended with the label model's lexical model.
"""

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor
from torch.nn.functional import cross_entropy

from lnrc.methods.learner import Batch, Learner, Setup, Step
from lnrc.methods.with_label_model import LabelModelLearner, WithLabelModel


class Guided(WithLabelModel):
    """Trains on a mix of each given label and the label model's posterior for the true one.

    `trust` is the posterior's share of that mix. It is below 1 because a weak label model takes
    its own errors for noise, and would overrule right labels. The running mean of the weights
    spans about `memory` epochs.
    """

    name = "guided"
    title = "Guided"
    replayable = True

    trust: float = Field(0.5, ge=0, le=1)
    memory: PositiveFloat = 2.0

    def learner(self, setup: Setup) -> Learner:
        """Build the network that learns, and its mean."""
        return _Averaging(self, setup)


class _Averaging(LabelModelLearner):
    targets: Tensor
    pull: Tensor

    def __init__(self, method: Guided, setup: Setup) -> None:
        super().__init__(setup.new_network().requires_grad_(False), method.label_model(setup))
        self.student = setup.new_network()
        mixed = method.trust * self.label_model.posterior() + (1 - method.trust) * setup.labels
        positive = torch.tensor(mixed, dtype=torch.float32)
        self.register_buffer("targets", torch.stack([1 - positive, positive], 1), persistent=False)
        self.register_buffer("pull", torch.ones(()), persistent=False)
        self._memory, self._pairs = method.memory, setup.pairs

    def forward(self, batch: Batch) -> Step:
        # Early weights are poor, so at first the memory is only a part of the time so far.
        step = len(batch.rows) / self._pairs
        self.pull.copy_(step / (step + (batch.clock / 3).clamp(max=self._memory)))
        logits = self.student(batch.pairs).float()
        return Step(cross_entropy(logits, self.targets[batch.rows]), logits)

    @torch.no_grad()
    def end_step(self) -> None:
        for mean, now in zip(self.network.parameters(), self.student.parameters(), strict=True):
            mean.lerp_(now, self.pull)
        for kept, own in zip(self.network.buffers(), self.student.buffers(), strict=True):
            # The word vectors are one tensor in both.
            if kept is not own:
                kept.copy_(own)
