"""A training, and its name: the digest of all that decides its result and of nothing else."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lnrc.data.corpus import Corpus
from lnrc.keys import digest, digest_arrays
from lnrc.methods.base import Method, Stage, Task
from lnrc.methods.standard import Standard
from lnrc.models.base import Model
from lnrc.spec import Protocol

NUMERICS = 2
"""Raise this when a change alters what a training computes. The golden losses tell when."""


@dataclass(frozen=True)
class Conditions:
    """What the methods of one column have in common, besides the corpus."""

    model: Model
    protocol: Protocol
    noise_rate: float = 0.0

    def recipe(self, corpus: Corpus) -> dict[str, Any]:
        """State the conditions as JSON."""
        return {
            "numerics": NUMERICS,
            "data": corpus.digest,
            "noise_rate": self.noise_rate,
            "model": {"name": self.model.name, **self.model.model_dump()},
            "optimiser": "adam",
            "schedule": "constant",
            **self.protocol.model_dump(),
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
        return self.clean.with_noise(self.conditions.noise_rate, self.seed)

    @cached_property
    def stages(self) -> list[Stage]:
        """The method's stages, with their rows sorted by index."""
        corpus, epochs = self.corpus, self.conditions.protocol.epochs
        task = Task(corpus.train.labels, corpus.overlap, epochs, self.seed, self.loss_table)
        return [Stage(np.sort(stage.rows), stage.epochs) for stage in self.method.stages(task)]

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """All that decides the result, as JSON."""
        learner = self.method.learns_as()
        return {
            **self.conditions.recipe(self.clean),
            "learner": {"name": learner.name, **learner.model_dump()},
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
