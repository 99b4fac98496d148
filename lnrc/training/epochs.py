"""Planning epochs on the host: the rows and the learning rate of every step, ahead of training."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lnrc.training.augmentation import resolve
from lnrc.training.optimisers import learning_rate
from lnrc.training.run import Run
from lnrc.utils.arrays import Indices
from lnrc.utils.digests import shuffled

_NEARBY_BATCHES = 50


class PlannedStep(NamedTuple):
    """A batch's rows, the epochs before it with their fraction, and its learning rate."""

    rows: Indices
    elapsed: float
    learning_rate: float


@dataclass(frozen=True)
class EpochPlan:
    """One epoch: `size` of a stage's rows, after `before` of the run's `total` examples."""

    run: Run
    index: int
    stage: int
    size: int
    before: int
    total: int

    def steps(self) -> list[PlannedStep]:
        """Shuffle the rows, cut them into batches, and give each its learning rate."""
        rows = self.run.stages[self.stage - 1].rows
        rows = rows[shuffled(len(rows), "order", self.run.seed, self.index)[: self.size]]
        steps, done = [], 0
        for batch in self._batches(rows):
            elapsed = self.index + done / self.size
            share_done = (self.before + done + len(batch) / 2) / self.total
            rate = learning_rate(self.run.config.training, elapsed, share_done)
            steps.append(PlannedStep(batch, elapsed, rate))
            done += len(batch)
        return steps

    def _batches(self, rows: Indices) -> list[Indices]:
        """Cut rows into batches. For a model that pads, nearby batches are sorted by length."""
        corpus, config = self.run.corpus, self.run.config
        size = config.training.batch_size
        cuts = range(size, len(rows), size)
        if not config.model.pads:
            return np.split(rows, cuts)
        lengths = corpus.sentences.lengths(resolve(rows, corpus)[1]).sum(axis=1)
        order = np.lexsort([lengths, np.arange(len(rows)) // (size * _NEARBY_BATCHES)])
        batches = np.split(rows[order], cuts)
        return [batches[i] for i in shuffled(len(batches), "batches", self.run.seed, self.index)]


def plan_epochs(run: Run) -> list[EpochPlan]:
    """List a run's epochs, across its stages."""
    sizes = [(n, size) for n, stage in enumerate(run.stages, 1) for size in stage.pass_sizes()]
    ends = np.cumsum([size for _, size in sizes]).tolist()
    return [
        EpochPlan(run, index, stage, size, ends[index] - size, ends[-1])
        for index, (stage, size) in enumerate(sizes)
    ]
