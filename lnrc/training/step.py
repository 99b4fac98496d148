"""One optimiser step: the host prepares a batch, and the device learns from it."""

import torch
from torch import Tensor

from lnrc.data.corpus import Corpus
from lnrc.methods.learner import Batch, Learner
from lnrc.training.augmentation import resolve
from lnrc.training.hardware import computing_in
from lnrc.training.optimisers import make_optimiser
from lnrc.training.run import RunConfig
from lnrc.utils.arrays import Indices


class TrainStep:
    """Moves a learner to a device, and owns its optimiser."""

    def __init__(
        self, learner: Learner, corpus: Corpus, config: RunConfig, device: torch.device
    ) -> None:
        self._model, self._training = config.model, config.training
        self._corpus, self._device = corpus, device
        self.learner = learner.to(device)
        trainable = [each for each in learner.parameters() if each.requires_grad]
        self.optimiser = make_optimiser(trainable, self._training)
        self._clipped = [list(part.parameters()) for part in learner.clipped_apart()]
        self._labels = torch.tensor(corpus.train.labels, dtype=torch.int64, device=device)

    def prepare(self, rows: Indices, elapsed: float = 0) -> Batch:
        """Collate rows of the training set, and send them to the device."""
        rows, pairs_B2 = resolve(rows, self._corpus)
        pairs = self._model.collate(self._corpus, pairs_B2, self._device)
        rows_B = torch.from_numpy(rows).to(self._device, non_blocking=True)
        return Batch(pairs, self._labels[rows_B], rows_B, elapsed)

    def step(self, batch: Batch, learning_rate: float | None = None) -> tuple[Tensor, Tensor]:
        """Update the weights. Returns the objective and each pair's margin, on the device."""
        self.optimiser.zero_grad()
        with computing_in(self._training.precision, self._device):
            objective, logits_B2 = self.learner(batch)
        objective.backward()
        for parameters in self._clipped:
            torch.nn.utils.clip_grad_norm_(parameters, self._training.clip_norm)
        if learning_rate is not None:
            self.optimiser.param_groups[0]["lr"] = learning_rate
        self.optimiser.step()
        self.learner.end_step()
        log_odds_B = (logits_B2[:, 1] - logits_B2[:, 0]).detach()
        return objective.detach(), torch.where(batch.labels == 1, log_odds_B, -log_odds_B)
