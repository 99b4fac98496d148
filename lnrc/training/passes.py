"""Which rows each step of a training gets."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lnrc.arrays import Indices
from lnrc.keys import shuffled
from lnrc.training.augmentation import resolve
from lnrc.training.training import Training

_NEARBY_BATCHES = 50


class Rows(NamedTuple):
    """A batch, the epochs before it, and the share of the training done by its middle."""

    rows: Indices
    elapsed: float
    share_done: float


@dataclass(frozen=True)
class Pass:
    """One epoch: `size` of a stage's rows, after `before` of the training's `total` examples."""

    training: Training
    index: int
    stage: int
    size: int
    before: int
    total: int

    def batches(self) -> Iterator[Rows]:
        """Shuffle the rows and cut them up."""
        rows = self.training.stages[self.stage - 1].rows
        rows = rows[shuffled(len(rows), "order", self.training.seed, self.index)[: self.size]]
        done = 0
        for batch in self._cut(rows):
            share_done = (self.before + done + len(batch) / 2) / self.total
            yield Rows(batch, self.index + done / self.size, share_done)
            done += len(batch)

    def _cut(self, rows: Indices) -> list[Indices]:
        """Where padding costs, nearby batches trade pairs so that each has like lengths."""
        corpus, conditions = self.training.corpus, self.training.conditions
        size = conditions.protocol.batch_size
        cuts = range(size, len(rows), size)
        if not conditions.model.pads:
            return np.split(rows, cuts)
        lengths = corpus.sentences.lengths(resolve(rows, corpus)[1]).sum(axis=1)
        order = np.lexsort([lengths, np.arange(len(rows)) // (size * _NEARBY_BATCHES)])
        batches = np.split(rows[order], cuts)
        return [
            batches[i] for i in shuffled(len(batches), "batches", self.training.seed, self.index)
        ]


def plan_passes(training: Training) -> list[Pass]:
    """List a training's epochs, across its stages."""
    sizes = [(n, size) for n, stage in enumerate(training.stages, 1) for size in stage.pass_sizes()]
    ends = np.cumsum([size for _, size in sizes]).tolist()
    return [
        Pass(training, index, stage, size, ends[index] - size, ends[-1])
        for index, (stage, size) in enumerate(sizes)
    ]
