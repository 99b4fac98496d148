"""The label noise robust curriculum (Li et al.): the least suspect pairs first, then more."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lnrc.config.settings import Count, Params, Value, at_most
from lnrc.config.space import Range, Space
from lnrc.label_model.noise_metric import (
    PAPER_K,
    PAPER_LAMBDA,
    loss_score,
    noise_metric,
    ranks,
    ranks_within_class,
    similarity_score,
)
from lnrc.methods.base import Method, Stage, Task
from lnrc.methods.standard import Standard
from lnrc.utils.arrays import Floats, Indices
from lnrc.utils.digests import shuffled
from lnrc.utils.errors import InputError, LnrcError


class Curriculum(Standard):
    """The standard learner on growing rows. `groups` is the paper's N_g."""

    name = "curriculum"
    title = "Curriculum"

    loss_weight: float = Field(PAPER_LAMBDA, ge=0, le=1, alias="lambda")
    groups: Annotated[Count, at_most(1000)] = 3
    k: Count = PAPER_K
    equal_steps: bool = False
    rank_scores: bool = False
    per_class: bool = False
    order: Literal["score", "random"] = "score"

    @classmethod
    def defaults(cls, epochs: int) -> Params:
        """Clip k to the epochs of the warm-up."""
        return {"k": min(PAPER_K, epochs)}

    @classmethod
    def space(cls, epochs: int) -> Space:
        """Search the grids of the paper's figures, with λ in finer steps."""
        if epochs >= PAPER_K:
            k = Range(low=2, high=min(10, epochs - epochs % 2), step=2)
        else:
            k = Range(low=min(2, epochs), high=epochs)
        return {"lambda": Range(low=0, high=1, step=0.1), "groups": Range(low=1, high=5), "k": k}

    @classmethod
    def figure_grids(cls, epochs: int) -> dict[str, list[Value]]:
        """Return the grids of the paper's Figs 1 to 3."""
        return {
            "lambda": [0.0, 0.2, 0.4, 0.6, 0.8, 1.0],
            "groups": [1, 2, 3, 4, 5],
            "k": [min(k, epochs) for k in (2, 4, 6, 8, 10)],
        }

    def check(self, epochs: int) -> None:
        """Refuse a k beyond the warm-up."""
        if self.k > epochs:
            raise InputError(
                f"k is {self.k}, but the warm-up has only {epochs} epochs. "
                f"Lower k to {epochs}, or raise epochs."
            )

    @property
    def needs_warm_up(self) -> bool:
        """Whether the order of the pairs depends on a Standard run's losses."""
        return self.order == "score" and self.loss_weight > 0 and self.groups > 1

    def stages(self, task: Task) -> list[Stage]:
        """Give stage j the first ⌈jN / N_g⌉ pairs."""
        order = self._order(task)
        sizes = [-(-j * len(order) // self.groups) for j in range(1, self.groups + 1)]
        epochs = task.epochs * len(order) / sum(sizes) if self.equal_steps else task.epochs
        return [Stage(order[:size], epochs) for size in sizes]

    def learns_as(self) -> Method:
        """Return Standard: λ, k and N_g only choose the rows, which a run's key holds already."""
        return Standard()

    def _order(self, task: Task) -> Indices:
        if self.order == "random":
            noise: Floats = shuffled(len(task.labels), "curriculum", task.seed).astype(float)
        else:
            noise = self._noise_metric(task)
        if self.per_class:
            noise = ranks_within_class(noise, task.labels)
        return np.argsort(noise, kind="stable")

    def _noise_metric(self, task: Task) -> Floats:
        by_similarity = similarity_score(task.overlap, task.labels)
        by_loss = np.zeros_like(by_similarity)
        if self.needs_warm_up:
            assert task.loss_table is not None
            if not np.isfinite(task.loss_table[: self.k]).all():
                raise LnrcError("The warm-up diverged. Lower learning_rate.")
            by_loss = loss_score(task.loss_table, self.k)
        if self.rank_scores:
            by_loss, by_similarity = ranks(by_loss), ranks(by_similarity)
        return noise_metric(by_loss, by_similarity, self.loss_weight)
