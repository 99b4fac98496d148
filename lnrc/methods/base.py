"""A method says what to train on (its stages) and how to learn (its learner).

Neither sees a clean label or steps an optimiser, and the loop never asks which method it runs.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from lnrc.config.noise import Noise
from lnrc.config.settings import Component, Params, Value
from lnrc.config.space import Space
from lnrc.corpus.corpus import Corpus
from lnrc.methods.learner import Batch, Learner, Setup
from lnrc.utils.arrays import Floats, Indices, Labels


@dataclass(frozen=True)
class Task:
    """What a method may know when it chooses its stages."""

    labels: Labels
    overlap: Floats
    epochs: int
    seed: int
    loss_table: NDArray[np.float32] | None
    """If the method needs a warm-up: the margins of a Standard run, by epoch and pair."""


@dataclass(frozen=True)
class Stage:
    """Rows of the training set, in any order. A fraction of an epoch is a last, shorter pass."""

    rows: Indices
    epochs: float

    def pass_sizes(self) -> list[int]:
        """Count the pairs of each pass over the rows."""
        whole, rest = divmod(max(1, round(self.epochs * len(self.rows))), len(self.rows))
        return [len(self.rows)] * whole + [rest] * bool(rest)


class Method(Component):
    """Frozen hyperparameters. A field named `rho` is given the cell's noise rate by default."""

    title: ClassVar[str] = ""
    """The method's row in tables, if that is not its name."""
    needs_noise: ClassVar[bool] = False
    """Whether the method is skipped where no noise is added, as in the paper."""
    needs_trusted: ClassVar[bool] = False
    """Whether the learner is told the true labels of the data set's trusted pairs."""
    networks: ClassVar[int] = 1
    """How many networks the learner trains. With none, a lexical model is tested."""
    replayable: ClassVar[bool] = False
    """Whether a step depends on tensors and constants alone, so that a GPU may replay it.

    It is not inherited: each class must say so itself, and the contract checks a plug-in's claim.
    """

    def may_be_replayed(self) -> bool:
        """Whether the class that builds this method's learner is `replayable`."""
        return bool(vars(type(self.learns_as())).get("replayable"))

    @classmethod
    def defaults(cls, epochs: int) -> Params:
        """Return the defaults that depend on the number of epochs."""
        return {}

    @classmethod
    def space(cls, epochs: int) -> Space:
        """Return the default search space."""
        return {}

    @classmethod
    def figure_grids(cls, epochs: int) -> dict[str, list[Value]]:
        """Return the values of each parameter that a spec's `figures` plot by default."""
        return {}

    def check(self, epochs: int) -> None:
        """Raise `InputError` if the parameters do not fit the number of epochs."""

    def revisions(self) -> list[str]:
        """List the exact versions of any pretrained models that the method uses."""
        return []

    def recipe_on(self, corpus: Corpus, noise: Noise) -> Params:
        """Return what the method adds to a run's recipe on some data, beyond its parameters."""
        return {}

    @property
    def needs_warm_up(self) -> bool:
        """Whether `stages` reads the loss table of a Standard run."""
        return False

    def stages(self, task: Task) -> list[Stage]:
        """Return the rows to train on, in stages that share one network and one optimiser."""
        return [Stage(np.arange(len(task.labels)), task.epochs)]

    def learns_as(self) -> "Method":
        """Return the simplest method with the same learner, so that equal runs share a key."""
        return self

    @abstractmethod
    def learner(self, setup: Setup) -> Learner:
        """Build the module that turns a batch into an objective."""


class Loss(Method):
    """A method that only changes the loss."""

    @abstractmethod
    def losses(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Return each pair's loss."""

    def learner(self, setup: Setup) -> Learner:
        """Learn by the mean of the losses."""
        return _ByLoss(self, setup)


class _ByLoss(Learner):
    def __init__(self, method: Loss, setup: Setup) -> None:
        super().__init__(setup.new_network())
        self.method = method

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        return self.method.losses(logits, batch.labels).mean()
