"""A training, and its name: the digest of all that decides its result and of nothing else."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lnrc.data.corpus import Corpus
from lnrc.keys import digest, digest_arrays
from lnrc.methods.base import Method, Stage, Task
from lnrc.methods.standard import Standard
from lnrc.models.base import Model
from lnrc.noise_spec import Noise
from lnrc.spec import Protocol
from lnrc.training.augmentation import augment

NUMERICS = 2
"""Raise this when a change alters what a training computes. The golden losses tell when."""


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
            for stage in self.method.stages(task)
        ]

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """All that decides the result, as JSON."""
        return {
            **self.conditions.recipe(self.clean),
            "learner": self.method.learns_as().recipe(),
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
