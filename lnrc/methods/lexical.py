"""The lexical model by itself: a baseline that needs no network."""

import numpy as np
from torch import nn

from lnrc.methods.base import Stage, Task
from lnrc.methods.learner import Learner, Setup
from lnrc.methods.with_label_model import LabelModelLearner, WithLabelModel


class LexicalOnly(WithLabelModel):
    """A logistic regression on word overlap, and on any encoder's score. It trains no network."""

    name = "lexical"
    title = "Lexical"
    networks = 0

    def stages(self, task: Task) -> list[Stage]:
        """Count the fit as one pass over all pairs."""
        return [Stage(np.arange(len(task.labels)), 1)]

    def learner(self, setup: Setup) -> Learner:
        """Build a learner that has a label model and no network."""
        return LabelModelLearner(nn.Identity(), self.label_model(setup))
