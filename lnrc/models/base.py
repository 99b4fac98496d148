"""What every model offers."""

from abc import abstractmethod
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from lnrc.data.batches import pack
from lnrc.data.corpus import Texts
from lnrc.data.sentences import Indices
from lnrc.settings import Settings


class Model(Settings):
    """The frozen hyperparameters of a network."""

    name: ClassVar[str]

    @abstractmethod
    def build(self, vectors: Tensor) -> nn.Module:
        """Make a fresh network that maps what `collate` gives to logits of shape (pairs, 2).

        The word vectors are shared and frozen: keep them out of the parameters and the state dict.
        """

    def collate(self, texts: Texts, pairs: Indices, device: torch.device) -> Any:
        """Make the network's input from pairs of sentence numbers: `PackedPairs` by default."""
        return pack(texts.sentences, pairs, device)
