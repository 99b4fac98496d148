"""What every model offers."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from lnrc.arrays import Indices
from lnrc.data.batches import pack
from lnrc.data.corpus import Texts
from lnrc.settings import Component, Params


class Model(Component):
    """The frozen hyperparameters of a network."""

    protocol: ClassVar[Params] = {}
    """The keys of a spec, such as `epochs`, for which the model has defaults of its own."""
    pads: ClassVar[bool] = False
    """Whether a batch costs as much as its longest pair, so like lengths should go together."""

    @property
    def label(self) -> str:
        """What results call the model."""
        return self.name

    def pinned(self) -> Self:
        """Fix, as parameters, whatever outside the code could change between runs."""
        return self

    def packed(self, folder: Path) -> Params:
        """Write what a saved model needs besides its weights, and give its entry."""
        return self.recipe()

    @abstractmethod
    def build(self, vectors: Tensor) -> nn.Module:
        """Make a fresh network that maps what `collate` gives to logits of shape (pairs, 2).

        The word vectors are shared and frozen: keep them out of the parameters and the state dict.
        """

    def collate(self, texts: Texts, pairs: Indices, device: torch.device) -> Any:
        """Make the network's input from pairs of sentence numbers: `PackedPairs` by default."""
        return pack(texts.sentences, pairs, device)
