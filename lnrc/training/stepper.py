"""One optimiser step, from row numbers to updated weights. Sweeps and the benchmark share it."""

import torch
from torch import Tensor

from lnrc.arrays import Indices
from lnrc.data.corpus import Corpus
from lnrc.methods.base import Batch, Learner
from lnrc.training.augmentation import resolve
from lnrc.training.hardware import computing_in
from lnrc.training.optimisers import learning_rate, make_optimiser
from lnrc.training.training import Conditions


class Stepper:
    """Owns the optimiser of a learner."""

    def __init__(
        self, learner: Learner, corpus: Corpus, conditions: Conditions, device: torch.device
    ) -> None:
        self._model, self._protocol = conditions.model, conditions.protocol
        self._corpus, self._device = corpus, device
        self.learner = learner.to(device)
        trainable = [each for each in learner.parameters() if each.requires_grad]
        self.optimiser = make_optimiser(trainable, self._protocol)
        self._clipped = [list(part.parameters()) for part in learner.clipped_apart()]
        self._labels = torch.tensor(corpus.train.labels, dtype=torch.int64, device=device)

    def step(self, rows: Indices, elapsed: float, share_done: float = 0.5) -> tuple[Tensor, Tensor]:
        """Train on some rows. Returns the objective and each pair's margin, on the device."""
        rows, pairs_B2 = resolve(rows, self._corpus)
        pairs = self._model.collate(self._corpus, pairs_B2, self._device)
        rows_B = torch.from_numpy(rows).to(self._device, non_blocking=True)
        labels_B = self._labels[rows_B]
        self.optimiser.zero_grad()
        with computing_in(self._protocol.precision, self._device):
            objective, logits_B2 = self.learner(Batch(pairs, labels_B, rows_B, elapsed))
        objective.backward()
        for parameters in self._clipped:
            torch.nn.utils.clip_grad_norm_(parameters, self._protocol.clip_norm)
        for group in self.optimiser.param_groups:
            group["lr"] = learning_rate(self._protocol, elapsed, share_done)
        self.optimiser.step()
        self.learner.end_step()
        log_odds_B = (logits_B2[:, 1] - logits_B2[:, 0]).detach()
        return objective.detach(), torch.where(labels_B == 1, log_odds_B, -log_odds_B)
