"""A method says what to train on (its stages) and how to learn (its learner).

Neither sees a clean label or steps an optimiser, and the loop never asks which method it runs.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lnrc.arrays import Floats, Indices, Labels
from lnrc.evidence.guide import Guide
from lnrc.settings import Component, Params
from lnrc.spec import Space


@dataclass(frozen=True)
class Task:
    """What a method may know when it chooses its stages."""

    labels: Labels
    overlap: Floats
    epochs: int
    seed: int
    loss_table: NDArray[np.float32] | None
    """The Standard training's margins by epoch and pair, if the method asked for a warm-up."""


@dataclass(frozen=True)
class Stage:
    """Rows of the training set, in any order. A fraction of an epoch is a last, shorter pass."""

    rows: Indices
    epochs: float

    def pass_sizes(self) -> list[int]:
        """Count the pairs of each pass over the rows."""
        whole, rest = divmod(max(1, round(self.epochs * len(self.rows))), len(self.rows))
        return [len(self.rows)] * whole + [rest] * bool(rest)


@dataclass(frozen=True)
class Setup:
    """What a learner is built from. Each call of `new_network` has its own initial weights."""

    new_network: Callable[[], nn.Module]
    pairs: int
    epochs: int
    guide: Callable[[], Guide]
    """Fits the lexical model to the noisy training labels."""


@dataclass(frozen=True)
class Batch:
    """One step's pairs, their noisy labels and their rows in the training set."""

    pairs: Any
    """What the model's `collate` made of them."""
    labels: Tensor
    rows: Tensor
    elapsed: float
    """The epochs before this step, with the fraction of the present one."""

    @property
    def epoch(self) -> int:
        """The number of finished epochs."""
        return math.floor(self.elapsed)


class Step(NamedTuple):
    """The scalar to minimise, and the tested network's logits."""

    objective: Tensor
    logits: Tensor


class Learner(nn.Module):
    """Turns a batch into an objective. Keep any state in parameters and buffers."""

    def __init__(self, network: nn.Module, guide: Guide | None = None) -> None:
        super().__init__()
        self.network = network
        self.guide = guide
        """If there is one, its lexical model has a part in the answer."""

    def forward(self, batch: Batch) -> Step:
        """Run the network, and ask `objective` what to make of its logits."""
        logits = self.network(batch.pairs).float()
        with _in_float32(logits):
            return Step(self.objective(logits, batch), logits)

    def objective(self, logits: Tensor, batch: Batch) -> Tensor:
        """Return the mean cross-entropy."""
        return nn.functional.cross_entropy(logits, batch.labels)

    def begin_epoch(self, epoch: int) -> None:
        """Refresh any state before an epoch. Epochs count from 0, across stages."""

    def end_step(self) -> None:
        """Refresh any state after the optimiser's step."""

    def clipped_apart(self) -> list[nn.Module]:
        """List the parts whose gradients each have their own norm."""
        return [self]


class Method(Component):
    """Frozen hyperparameters. A field named `rho` is given the cell's noise rate by default."""

    title: ClassVar[str] = ""
    """The method's row in tables, if that is not its name."""
    needs_noise: ClassVar[bool] = False
    """Whether the method is skipped where no noise is added, as in the paper."""
    networks: ClassVar[int] = 1
    """How many networks the learner trains. With none, its guide alone is tested."""

    @classmethod
    def defaults(cls, epochs: int) -> Params:
        """Give the defaults that depend on the number of epochs."""
        return {}

    @classmethod
    def space(cls, epochs: int) -> Space:
        """Give the search space."""
        return {}

    def check(self, epochs: int) -> None:
        """Raise `InputError` if the parameters do not fit the number of epochs."""

    @property
    def needs_warm_up(self) -> bool:
        """Whether `stages` reads the loss table of the Standard training."""
        return False

    def stages(self, task: Task) -> list[Stage]:
        """Say what to train on. Stages share one network and one optimiser."""
        return [Stage(np.arange(len(task.labels)), task.epochs)]

    def learns_as(self) -> "Method":
        """Give the simplest method with the same learner. It names the training, and runs it."""
        return self

    @abstractmethod
    def learner(self, setup: Setup) -> Learner:
        """Say how to learn."""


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


def _in_float32(logits: Tensor) -> AbstractContextManager[object]:
    """Suspend a lower precision, for a loss."""
    return nullcontext() if logits.is_meta else torch.autocast(logits.device.type, enabled=False)


def cross_entropies(logits: Tensor, labels: Tensor) -> Tensor:
    """Return each pair's loss."""
    return nn.functional.cross_entropy(logits, labels, reduction="none")
