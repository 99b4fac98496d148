"""A training, and its name: the digest of all that decides its result and of nothing else."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lnrc.data.corpus import Corpus
from lnrc.errors import LnrcError
from lnrc.keys import digest, digest_arrays
from lnrc.methods import METHODS
from lnrc.methods.base import Method, Stage, Task
from lnrc.methods.standard import Standard
from lnrc.models.base import Model
from lnrc.noise_spec import Noise
from lnrc.registry import explain
from lnrc.spec import Protocol
from lnrc.training.augmentation import augment

NUMERICS = 2
"""Raise this when a change alters what a training computes. The golden losses tell when."""


def stages_of(method: Method, task: Task) -> list[Stage]:
    """Ask a method for its stages, and check them. Rows may be given as a mask."""
    try:
        every = np.arange(len(task.labels))
        stages = [Stage(every[s.rows], s.epochs) for s in method.stages(task) if s.epochs > 0]
    except LnrcError:
        raise
    except Exception as error:
        raise LnrcError(f"The stages of {method.name} fail: {explain(error)}") from error
    if not stages or not all(stage.rows.ndim == 1 and len(stage.rows) for stage in stages):
        raise LnrcError(f"{method.name} must give at least one stage, and each needs rows.")
    return stages


@dataclass(frozen=True)
class Conditions:
    """What the methods of one column have in common, besides the corpus."""

    model: Model
    protocol: Protocol
    noise: Noise = field(default_factory=Noise)

    def recipe(self, corpus: Corpus) -> dict[str, Any]:
        """State the conditions as JSON."""
        return {
            "numerics": NUMERICS,
            "data": corpus.digest,
            **self.noise.recipe(),
            "model": self.model.recipe(),
            **self.protocol.recipe(),
        }


@dataclass(frozen=True)
class Training:
    """One network, one seed. Two methods that would do the same have the same training."""

    clean: Corpus
    conditions: Conditions
    method: Method
    seed: int
    loss_table: NDArray[np.float32] | None = None

    @cached_property
    def corpus(self) -> Corpus:
        """The corpus with this seed's noise, which is the same for every method."""
        return self.clean.with_noise(self.conditions.noise, self.seed)

    @cached_property
    def stages(self) -> list[Stage]:
        """The method's stages, with their rows sorted by index and augmented."""
        corpus, protocol = self.corpus, self.conditions.protocol
        task = Task(
            corpus.train.labels, corpus.overlap, protocol.epochs, self.seed, self.loss_table
        )
        return [
            Stage(augment(stage.rows, corpus, protocol, self.seed), stage.epochs)
            for stage in stages_of(self.method, task)
        ]

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """All that decides the result, as JSON."""
        learner = self.method.learns_as()
        is_built_in = type(learner) in METHODS.values() or not self.method.code
        return {
            **self.conditions.recipe(self.clean),
            "learner": learner.recipe() | ({} if is_built_in else {"code": self.method.code}),
            "stages": [
                {
                    "rows": digest_arrays(stage.rows),
                    "pairs": len(stage.rows),
                    "examples": sum(stage.pass_sizes()),
                }
                for stage in self.stages
            ],
            "seed": self.seed,
        }

    @property
    def key(self) -> str:
        """The training's name."""
        return digest(self.recipe)

    @property
    def is_warm_up(self) -> bool:
        """Whether this is the Standard training, by whichever method it was asked for."""
        return self.key == Training(self.clean, self.conditions, Standard(), self.seed).key
