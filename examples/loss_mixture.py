"""Clean and noisy pairs told apart by a mixture model of their losses (Arazo et al. 2019).

As a plug-in, it shows how to score the whole training set between epochs and to log a scalar.
"""

import numpy as np
import torch
from sklearn.mixture import GaussianMixture
from torch import Tensor
from torch.nn.functional import cross_entropy

from lnrc.plugin import Batch, Learner, Method, Range, Setup


class LossMixture(Method):
    """After `warm_up` epochs, each pair is weighed by its probability of being clean."""

    name = "loss-mixture"
    title = "Loss mixture"

    warm_up: int = 2

    @classmethod
    def space(cls, epochs: int) -> dict[str, Range]:
        """Say what Optuna may try."""
        return {"warm_up": Range(low=1, high=min(4, epochs))}

    def learner(self, setup: Setup) -> Learner:
        """Say how to learn."""
        return Weighing(self, setup)


class Weighing(Learner):
    """Fits two Gaussians before each epoch. The one with the lower losses is the clean one."""

    def __init__(self, method: LossMixture, setup: Setup) -> None:
        super().__init__(setup.new_network())
        self.method, self.setup = method, setup
        self.register_buffer("clean", torch.ones(setup.pairs))

    def begin_epoch(self, epoch: int) -> None:
        """Score every training pair, and refresh the weights."""
        if epoch >= self.method.warm_up:
            log_odds = self.setup.log_odds(self.network)
            losses = np.logaddexp(0, np.where(self.setup.labels == 1, -log_odds, log_odds))
            self.clean.copy_(torch.from_numpy(probability_clean(losses)))
        self.setup.log("clean_share", self.clean.mean())

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        """Weigh each pair's cross-entropy."""
        losses = cross_entropy(logits, batch.labels, reduction="none")
        return (self.clean[batch.rows] * losses).mean()


def probability_clean(losses: np.ndarray) -> np.ndarray:
    """Return each loss's posterior under the lower of two Gaussians."""
    scaled = ((losses - losses.min()) / (np.ptp(losses) or 1))[:, None].astype(float)
    mixture = GaussianMixture(2, reg_covar=5e-4, random_state=0).fit(scaled)
    return mixture.predict_proba(scaled)[:, mixture.means_.argmin()]
