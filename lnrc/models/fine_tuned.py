"""The base class of models that start from pretrained weights, and are saved for their library."""

from abc import abstractmethod
from pathlib import Path
from typing import ClassVar, Self

from torch import Tensor

from lnrc.config.settings import Params
from lnrc.encoders.pretrained import find_revision
from lnrc.models.base import Model
from lnrc.utils.errors import InputError


class FineTuned(Model):
    """A model from the hub or a folder, named by `source`, which reads the raw texts."""

    pads: ClassVar[bool] = True
    protocol: ClassVar[Params] = {
        "epochs": 3,
        "batch_size": 32,
        "learning_rate": 3e-5,
        "clip_norm": 1.0,
        "optimiser": "adamw",
        "schedule": "linear",
    }

    source: str
    revision: str = ""

    @property
    def label(self) -> str:
        """The model's name, without the path to its folder."""
        return f"{self.name}:{Path(self.source).name if self._is_local else self.source}"

    def recipe(self) -> Params:
        """Return the recipe without a folder's path: its revision hashes what it holds."""
        return super().recipe() | ({"source": "folder"} if self._is_local else {})

    @abstractmethod
    def exported(self, weights: dict[str, Tensor], folder: Path) -> tuple[Self, dict[str, Tensor]]:
        """Write trained weights to a folder that sentence-transformers opens.

        Returns the model that reads that folder, and the weights that have no place in it.
        """

    @property
    def _is_local(self) -> bool:
        return Path(self.source).is_absolute()

    def _refuse_changed_files(self, pattern: str) -> None:
        if self._is_local and find_revision(self.source, pattern=pattern) != self.revision:
            raise InputError(f"The files in {self.source} have changed. Run the command again.")
