"""Confident learning (Northcutt et al. 2021): prune the likely errors, and train on the rest.

The paper takes any model's out-of-sample probabilities. Here they are those of a five-fold logistic
regression on the lexical features, so the method costs one training and not six.
"""

from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from lnrc.config.space import Space
from lnrc.label_model.model import plain_probabilities
from lnrc.methods.base import Method
from lnrc.methods.learner import Batch, Learner, Setup, cross_entropies
from lnrc.utils.arrays import Floats, Labels


class ConfidentLearning(Method):
    """`pruning` is one of the paper's ways to choose the errors, and `reweight` its class weights.

    `off_diagonal` drops the pairs that the confident joint counts off its diagonal. `noise_rate`
    drops as many of each class as the calibrated joint says, those with the lowest margin.
    """

    name = "confident-learning"
    title = "Confident learning"
    replayable = True

    pruning: Literal["noise_rate", "off_diagonal"] = "noise_rate"
    reweight: bool = True

    @classmethod
    def space(cls, epochs: int) -> Space:
        """Search both choices."""
        return {"pruning": ["noise_rate", "off_diagonal"], "reweight": [True, False]}

    def learner(self, setup: Setup) -> Learner:
        """Build a learner in which a pruned pair has no weight."""
        weights = self.pair_weights(plain_probabilities(setup.corpus), setup.labels)
        return _Weighted(setup.new_network(), weights)

    def pair_weights(self, of_match: Floats, labels: Labels) -> Floats:
        """Return 0 for each pruned pair, and its class's weight for any other."""
        p = np.column_stack([1 - of_match, of_match])
        own = p[np.arange(len(p)), labels]
        # A pair counts for a class if it is as sure of it as that class's pairs are on average.
        sizes = np.bincount(labels, minlength=2)
        is_confident = (p >= np.bincount(labels, own, 2) / sizes.clip(min=1)) & (sizes > 0)
        guess, is_counted = np.where(is_confident, p, -1).argmax(1), is_confident.any(1)
        counts = np.bincount((2 * labels + guess)[is_counted], minlength=4).reshape(2, 2)
        # The joint of given and true labels, in pairs, with each row as large as its class.
        joint = counts / counts.sum(1, keepdims=True).clip(min=1) * sizes[:, None]

        pruned = is_counted & (guess != labels)
        if self.pruning == "noise_rate":
            pruned = np.zeros(len(labels), bool)
            for each in (0, 1):
                rows = np.flatnonzero(labels == each)
                least_sure_first = rows[np.argsort(own[rows], kind="stable")]
                pruned[least_sure_first[: round(joint[each, 1 - each])]] = True
        by_class = joint.sum(0) / joint.diagonal().clip(min=1) if self.reweight else np.ones(2)
        return np.where(pruned, 0, by_class[labels])


class _Weighted(Learner):
    weights: Tensor

    def __init__(self, network: nn.Module, weights: Floats) -> None:
        super().__init__(network)
        self.register_buffer("weights", torch.tensor(weights, dtype=torch.float32))

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        weights = self.weights[batch.rows]
        kept = (weights > 0).sum().clamp(min=1)
        return (cross_entropies(logits, batch.labels) * weights).sum() / kept
