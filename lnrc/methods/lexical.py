"""The lexical model by itself: the floor under every table."""

from typing import ClassVar

import numpy as np
from torch import nn

from lnrc.methods.base import Learner, Method, Setup, Stage, Task


class LexicalOnly(Method):
    """It trains no network, whatever the model, and has no parameters."""

    name: ClassVar[str] = "lexical"
    title: ClassVar[str] = "Lexical"
    networks: ClassVar[int] = 0

    def stages(self, task: Task) -> list[Stage]:
        """Count the fit as one pass over all pairs."""
        return [Stage(np.arange(len(task.labels)), 1)]

    def learner(self, setup: Setup) -> Learner:
        """Leave the whole answer to the guide."""
        return Learner(nn.Identity(), setup.guide())
