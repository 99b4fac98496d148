"""What every model offers."""

from abc import abstractmethod
from typing import ClassVar

from torch import Tensor, nn

from lnrc.settings import Settings


class Model(Settings):
    """The frozen hyperparameters of a network."""

    name: ClassVar[str]

    @abstractmethod
    def build(self, vectors: Tensor) -> nn.Module:
        """Make a fresh network that maps `PackedPairs` to logits of shape (pairs, 2).

        The word vectors are shared and frozen: keep them out of the parameters and the state dict.
        """
