"""The base class of models."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from lnrc.config.settings import Component, Params
from lnrc.corpus.corpus import Texts
from lnrc.models.batches import pack
from lnrc.utils.arrays import Indices


class Model(Component):
    """The frozen hyperparameters of a network."""

    protocol: ClassVar[Params] = {}
    """The model's own defaults for the keys of training, such as `epochs`."""
    pads: ClassVar[bool] = False
    """Whether a batch costs as much as its longest pair, so like lengths should go together."""
    has_fixed_shapes: ClassVar[bool] = False
    """Whether its network also takes the static engine's `RowPairs`. It is not inherited."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.has_fixed_shapes = vars(cls).get("has_fixed_shapes", False)

    @property
    def label(self) -> str:
        """What results call the model."""
        return self.name

    def pinned(self) -> Self:
        """Return a copy whose parameters fix what could change, such as a hub's latest revision."""
        return self

    @abstractmethod
    def build(self, vectors: Tensor) -> nn.Module:
        """Make a fresh network that maps what `collate` gives to logits of shape (pairs, 2).

        The word vectors are shared and frozen: keep them out of the parameters and the state dict.
        """

    def warn_of_cuts(self, texts: Texts, pairs: Indices) -> None:
        """Log how many pairs the model cuts short, if it has a limit of its own."""

    def collate(self, texts: Texts, pairs: Indices, device: torch.device) -> Any:
        """Make the network's input from pairs of sentence numbers: `PackedPairs` by default."""
        return pack(texts.sentences, pairs, device)
