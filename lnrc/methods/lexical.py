"""The lexical model by itself: a baseline that needs no network."""

from typing import ClassVar

import numpy as np
from torch import nn

from lnrc.methods.base import Method, Stage, Task
from lnrc.methods.learner import Learner, Setup


class LexicalOnly(Method):
    """A logistic regression on word overlap. It trains no network, and has no parameters."""

    name: ClassVar[str] = "lexical"
    title: ClassVar[str] = "Lexical"
    networks: ClassVar[int] = 0

    def stages(self, task: Task) -> list[Stage]:
        """Count the fit as one pass over all pairs."""
        return [Stage(np.arange(len(task.labels)), 1)]

    def learner(self, setup: Setup) -> Learner:
        """Build a learner that has a label model and no network."""
        return Learner(nn.Identity(), setup.guide())
