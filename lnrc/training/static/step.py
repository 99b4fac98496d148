"""A training step that takes no argument: a counter on the device picks its batch from a plan.

The host sends a whole epoch's plan at once, and reads nothing back until the epoch has ended.
Shapes: S steps, B pairs, N = 2B sentences.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np
import torch
from torch import Tensor

from lnrc.methods.learner import Batch, Learner
from lnrc.models.fixed_shapes import RowPairs, Shape, plan_slots
from lnrc.training.augmentation import resolve
from lnrc.training.epochs import PlannedStep
from lnrc.training.run import Run
from lnrc.training.static.replay import Replays, own_stream
from lnrc.training.step import EpochOutcome, TrainStep
from lnrc.utils.errors import LnrcError


class _Plan(NamedTuple):
    """What each step of an epoch reads. The tensors are refilled, and never replaced."""

    sentences_S3N: Tensor
    rows_SB: Tensor
    elapsed_S: Tensor
    learning_rate_S: Tensor
    seed_S: Tensor


class StaticStep(TrainStep):
    """Steps a learner on batches of `RowPairs`."""

    _CAPTURED = True

    def __init__(
        self, learner: Learner, run: Run, tokens: Tensor, replays: Replays, compiled: bool
    ) -> None:
        super().__init__(learner, run.corpus, run.config, tokens.device)
        self._tokens, self._replays, self._compiled = tokens, replays, compiled
        size = run.config.training.batch_size
        self._usual = Shape.usual(run.corpus.sentences, run.corpus.train.pairs, size)
        steps = math.ceil(max(len(stage.rows) for stage in run.stages) / size)
        zeros = partial(torch.zeros, device=tokens.device)
        self._plan = _Plan(
            zeros(steps, 3, 2 * size, dtype=torch.int32),
            zeros(steps, size, dtype=torch.int64),
            zeros(steps, dtype=torch.float64),
            zeros(steps, dtype=torch.float32),
            zeros(steps, dtype=torch.int32),
        )
        self._counter = zeros(1, dtype=torch.int64)
        self._objective_S, self._margins_SB = zeros(steps), zeros(steps, size)
        self._kept_SB = zeros(steps, size, dtype=torch.bool)

    def epoch(
        self, steps: Sequence[PlannedStep], after_step: Callable[[], None] = lambda: None
    ) -> EpochOutcome:
        """Take planned steps, and only then read their outcomes back."""
        sizes = np.array([len(step.rows) for step in steps])
        present_SB = np.arange(self._usual.pairs) < sizes[:, None]
        shapes = self._send(steps, present_SB)
        with own_stream(self._device):
            for kind in zip(shapes, sizes.tolist(), strict=True):
                self._replays.take(self, kind, partial(self._take_next, *kind))
                after_step()
        outputs = self._objective_S, self._margins_SB, self._kept_SB
        objectives, margins, kept = (each[: len(steps)].cpu().numpy() for each in outputs)
        loss = float(np.average(objectives, weights=sizes))
        return EpochOutcome(loss, margins[present_SB], kept[present_SB])

    def _send(self, steps: Sequence[PlannedStep], present_SB: np.ndarray) -> list[Shape]:
        batches, elapsed, rates = zip(*steps, strict=True)
        rows_SB = np.zeros(present_SB.shape, np.int64)
        rows_SB[present_SB], pairs = resolve(np.concatenate(batches), self._corpus)
        cuts = present_SB.sum(1).cumsum()[:-1]
        layouts = plan_slots(self._corpus.sentences, np.split(pairs, cuts), self._usual)
        seeds = torch.randint(2**31, (len(steps),))
        values: list[Any] = [layouts.sentences_S3N, rows_SB, elapsed, rates, seeds]
        for tensor, each in zip(self._plan, values, strict=True):
            tensor[: len(steps)].copy_(torch.as_tensor(each, dtype=tensor.dtype))
        self._counter.zero_()
        return layouts.shapes

    def _take_next(self, shape: Shape, size: int) -> None:
        sentences_3N, rows_B, elapsed, rate, seed = (
            each.index_select(0, self._counter)[0] for each in self._plan
        )
        pairs = RowPairs.unfold(self._tokens, sentences_3N, shape, size, seed, self._compiled)
        batch = _ReplayedBatch(pairs, self._labels[rows_B[:size]], rows_B[:size], elapsed)
        objective, margins_B, kept_B = self.step(batch, rate)
        self._objective_S.index_copy_(0, self._counter, objective.float().reshape(1))
        self._margins_SB[:, :size].index_copy_(0, self._counter, margins_B.float()[None])
        self._kept_SB[:, :size].index_copy_(0, self._counter, kept_B[None])
        self._counter += 1


class _ReplayedBatch(Batch):
    """A batch whose place in time is a tensor alone, since a replay would freeze a number."""

    def __init__(self, pairs: RowPairs, labels: Tensor, rows: Tensor, clock: Tensor) -> None:
        vars(self).update(pairs=pairs, labels=labels, rows=rows, _clock=clock)

    @property
    def clock(self) -> Tensor:
        clock: Tensor = vars(self)["_clock"]
        return clock

    @property
    def elapsed(self) -> NoReturn:
        raise LnrcError("A replay would freeze batch.epoch and batch.elapsed. Read batch.clock.")
