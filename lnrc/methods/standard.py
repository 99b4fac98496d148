"""Cross-entropy on the labels as they are. Its run is also the curriculum's warm-up."""

from typing import ClassVar

from lnrc.methods.base import Method
from lnrc.methods.learner import Learner, Setup


class Standard(Method):
    """Plain training, with no parameters of its own."""

    name: ClassVar[str] = "standard"
    title: ClassVar[str] = "Standard"
    replayable: ClassVar[bool] = True

    def learner(self, setup: Setup) -> Learner:
        """Learn by cross-entropy."""
        return Learner(setup.new_network())
