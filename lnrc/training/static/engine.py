"""The static engine's parts of a run, and what a process keeps on its device between runs."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from lnrc.data.corpus import Split
from lnrc.data.rows import RowPairs, Shape, lay_out
from lnrc.data.sentences import length_class
from lnrc.methods.learner import Learner, Setup
from lnrc.noise.encoder import Encoder
from lnrc.noise.label_model import LabelModel
from lnrc.training.engine import Engine
from lnrc.training.evaluator import Evaluator
from lnrc.training.run import Run
from lnrc.training.static.replay import Recorder, Replays
from lnrc.training.static.step import StaticStep
from lnrc.utils.arrays import Indices
from lnrc.utils.digests import digest_arrays

_SCORED_AT_ONCE = {"cpu": 100, "cuda": 1000}
# Enough for the corpora that a worker alternates between, with a label model for each seed.
_MOST_KEPT = 32

T = TypeVar("T")


class StaticEngine(Engine):
    """Trains RE2 in fixed shapes: plainly, unless it is given a recorder or told to compile."""

    name = "static"

    def __init__(
        self, device: torch.device, record: Recorder | None = None, compiled: bool = False
    ) -> None:
        super().__init__(device)
        self._replays, self._compiled = Replays(record), compiled
        self._kept: dict[Hashable, Any] = {}

    def setup(self, run: Run) -> Setup:
        """Share the word vectors and the label model with earlier runs."""
        corpus, config = run.corpus, run.config
        vectors = self._keep(run, "vectors", lambda: self._send(corpus.vectors))
        setup = Setup.of(corpus, config.model, config.training.epochs, vectors)

        def guide(encoder: Encoder | None = None) -> LabelModel:
            what = "label model", digest_arrays(corpus.train.labels), encoder
            return self._keep(run, what, lambda: setup.guide(encoder))

        return replace(setup, guide=guide)

    def train_step(self, run: Run, learner: Learner) -> StaticStep:
        """Return what steps the learner."""
        return StaticStep(learner, run, self._tokens(run), self._replays, self._compiled)

    def evaluator(self, run: Run, split: Split) -> Evaluator:
        """Return what scores a split's pairs, on batches that are laid out once."""

        def batches() -> list[RowPairs]:
            return self._keep(run, digest_arrays(split.pairs), lambda: self._unfold(run, split))

        return _InRows(run, split, self.device, batches)

    def _unfold(self, run: Run, split: Split) -> list[RowPairs]:
        sentences, size = run.corpus.sentences, _SCORED_AT_ONCE[self.device.type]
        parts = np.split(split.pairs[_long_last(run, split)], range(size, len(split), size))
        layouts = lay_out(sentences, parts, Shape.usual(sentences, run.corpus.train.pairs, size))
        batches = zip(self._send(layouts.sentences_S3N), layouts.shapes, parts, strict=True)
        return [
            RowPairs.unfold(self._tokens(run), layout, shape, len(part), compiled=self._compiled)
            for layout, shape, part in batches
        ]

    def _tokens(self, run: Run) -> Tensor:
        return self._keep(run, "tokens", lambda: self._send(run.corpus.sentences.tokens))

    def _send(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)

    def _keep(self, run: Run, what: Hashable, make: Callable[[], T]) -> T:
        """Return something of a run's corpus, and forget whatever was used longest ago."""
        key = run.clean.digest, what
        self._kept[key] = value = self._kept.pop(key) if key in self._kept else make()
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return cast(T, value)


class _InRows(Evaluator):
    def __init__(
        self, run: Run, split: Split, device: torch.device, batches: Callable[[], list[RowPairs]]
    ) -> None:
        config = run.config
        super().__init__(run.corpus, split.pairs, config.model, device, config.training.precision)
        self._order, self._make_batches = _long_last(run, split), batches

    @cached_property
    def _batches(self) -> tuple[Indices, list[Any]]:
        return self._order, self._make_batches()


def _long_last(run: Run, split: Split) -> Indices:
    """Order a split's pairs so that those with long texts share their batches."""
    return np.argsort(length_class(run.corpus.sentences.lengths(split.pairs).max(1)), kind="stable")
