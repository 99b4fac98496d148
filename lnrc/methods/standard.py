"""Cross-entropy on the labels as they are. Its run is also the curriculum's warm-up."""

from lnrc.methods.base import Method
from lnrc.methods.learner import Learner, Setup


class Standard(Method):
    """Plain training, with no parameters of its own."""

    name = "standard"
    title = "Standard"
    replayable = True

    def learner(self, setup: Setup) -> Learner:
        """Learn by cross-entropy."""
        return Learner(setup.new_network())
