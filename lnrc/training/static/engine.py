"""The static engine's parts of a run, and what a process keeps on its device between runs."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar, cast

import cachetools
import numpy as np
import torch
from torch import Tensor

from lnrc.corpus.corpus import Split
from lnrc.methods.learner import Learner
from lnrc.models.evaluator import Batches, Evaluator
from lnrc.models.fixed_shapes import RowPairs, Shape, plan_slots
from lnrc.text.sentences import length_class
from lnrc.training.engine import Engine
from lnrc.training.run import Run
from lnrc.training.static.replay import Recorder, Replays
from lnrc.training.static.step import StaticStep
from lnrc.utils.digests import digest_arrays

_SCORED_AT_ONCE = {"cpu": 100, "cuda": 1000}
# Enough for the corpora that a worker alternates between.
_MOST_KEPT = 32

T = TypeVar("T")


class StaticEngine(Engine):
    """Trains RE2 in fixed shapes: plainly, unless it is given a recorder or told to compile."""

    name = "static"

    def __init__(
        self, device: torch.device, record: Recorder | None = None, compiled: bool = False
    ) -> None:
        super().__init__(device)
        self._record, self._replays, self._compiled = record, Replays(record), compiled
        self._cached = cachetools.LRUCache[Hashable, Any](_MOST_KEPT)

    def release(self, even_data: bool) -> None:
        """Let go of the last run's graphs and tensors, and perhaps of the corpora too."""
        self._replays = Replays(self._record)
        if even_data:
            self._cached.clear()

    def vectors(self, run: Run) -> Tensor:
        """Share the word vectors with earlier runs."""
        return self._keep(run, "vectors", lambda: self._send(run.corpus.vectors))

    def train_step(self, run: Run, learner: Learner) -> StaticStep:
        """Return what steps the learner."""
        return StaticStep(learner, run, self._tokens(run), self._replays, self._compiled)

    def evaluator(self, run: Run, split: Split) -> Evaluator:
        """Return what scores a split's pairs, on batches that are laid out once."""
        unfold, model = partial(self._unfold, run, split), run.config.model
        lay_out = partial(self._keep, run, digest_arrays(split.pairs), unfold)
        precision = run.config.training.precision
        return Evaluator(run.corpus, split.pairs, model, self.device, precision, lay_out)

    def _unfold(self, run: Run, split: Split) -> Batches:
        sentences, size = run.corpus.sentences, _SCORED_AT_ONCE[self.device.type]
        # Pairs with long texts share their batches.
        order = np.argsort(length_class(sentences.lengths(split.pairs).max(1)), kind="stable")
        parts = np.split(split.pairs[order], range(size, len(split), size))
        layouts = plan_slots(sentences, parts, Shape.usual(sentences, run.corpus.train.pairs, size))
        batches = zip(self._send(layouts.sentences_S3N), layouts.shapes, parts, strict=True)
        return order, [
            RowPairs.unfold(self._tokens(run), layout, shape, len(part), compiled=self._compiled)
            for layout, shape, part in batches
        ]

    def _tokens(self, run: Run) -> Tensor:
        return self._keep(run, "tokens", lambda: self._send(run.corpus.sentences.tokens))

    def _send(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)

    def _keep(self, run: Run, what: Hashable, make: Callable[[], T]) -> T:
        """Return a tensor or some batches of a run's corpus, made once for the runs of a worker."""
        if (key := (run.clean.digest, what)) not in self._cached:
            self._cached[key] = make()
        return cast(T, self._cached[key])
