"""Gold loss correction, GLC (Hendrycks, Mazeika, Wilson and Gimpel 2018).

As a plug-in, it shows a trusted set, and a second network that is not the tested one.
"""

import torch
from torch.nn.functional import cross_entropy, one_hot

from lnrc.plugin import Learner, Method, Range, Stage, Step


class GLC(Method):
    """A first network learns the noisy labels for `warm_up` epochs, and so how they are flipped."""

    name = "glc"
    title = "GLC"
    needs_trusted = True

    warm_up: int = 3

    @classmethod
    def space(cls, epochs):
        """Say what Optuna may try."""
        return {"warm_up": Range(low=1, high=epochs)}

    def stages(self, task):
        """Train the first network, and then the tested one."""
        every = range(len(task.labels))
        return [Stage(every, self.warm_up), Stage(every, task.epochs)]

    def learner(self, setup):
        """Say how to learn."""
        return Correcting(self, setup)


class Correcting(Learner):
    """`corruption[i, j]` is the chance that a pair of class i is labelled j."""

    def __init__(self, method, setup):
        super().__init__(setup.new_network())
        self.method, self.setup, self.first = method, setup, setup.new_network()
        self.register_buffer("trusted", torch.tensor(setup.trusted).long())
        self.register_buffer("corruption", torch.eye(2))

    def begin_epoch(self, epoch):
        """Average the first network's predictions over the trusted pairs of each class."""
        if epoch == self.method.warm_up:
            labelled_match = torch.from_numpy(self.setup.log_odds(self.first)).sigmoid()
            for label in (0, 1):
                share = labelled_match[self.trusted.cpu() == label].mean()
                self.corruption[label] = torch.stack([1 - share, share])

    def forward(self, batch):
        """Learn the trusted labels as they are, and the others through the corruption."""
        trusted = self.trusted[batch.rows]
        if batch.epoch < self.method.warm_up:
            logits = self.first(batch.pairs).float()
            losses = cross_entropy(logits, batch.labels, reduction="none")
            return Step((losses * (trusted < 0)).mean(), logits)
        logits = self.network(batch.pairs).float()
        corrupted = self.corruption.T[batch.labels]
        chance = torch.where(trusted[:, None] < 0, corrupted, one_hot(trusted.clamp(min=0), 2))
        return Step(-(logits.softmax(1) * chance).sum(1).clamp(min=1e-8).log().mean(), logits)
