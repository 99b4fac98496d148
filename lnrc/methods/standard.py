"""Cross-entropy on the labels as they are. Its training is also the curriculum's warm-up."""

from typing import ClassVar

from lnrc.methods.base import Learner, Method, Setup


class Standard(Method):
    """It has no parameters."""

    name: ClassVar[str] = "standard"
    title: ClassVar[str] = "Standard"

    def learner(self, setup: Setup) -> Learner:
        """Learn by cross-entropy."""
        return Learner(setup.new_network())
