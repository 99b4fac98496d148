"""How much work a training is, known before its rows are."""

from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import numpy as np

from lnrc.data.corpus import Corpus
from lnrc.methods.base import Method, Task
from lnrc.spec import Protocol
from lnrc.training.augmentation import augment

_SCORING_COST = 0.3
_STAND_IN_PAIRS = 1000


@dataclass(frozen=True)
class Work:
    """Pairs that are trained on, counted once for each network, and pairs that are scored."""

    trained: float
    scored: float

    @classmethod
    def mean(cls, works: "list[Work]") -> "Work":
        """Average several."""
        return cls(fmean(each.trained for each in works), fmean(each.scored for each in works))

    @property
    def total(self) -> float:
        """Both in one unit, for when nothing has been timed."""
        return self.trained + _SCORING_COST * self.scored


def work_of(method: Method, corpus: Corpus, protocol: Protocol) -> Work:
    """Count a training's epochs, its validations and its two tests."""
    examples_per_pair, passes = _schedule(method, protocol.epochs)
    pairs = len(augment(np.arange(len(corpus.train)), corpus, protocol, seed=0))
    return Work(
        trained=method.networks * examples_per_pair * pairs,
        scored=passes * len(corpus.dev) + 2 * len(corpus.test),
    )


@lru_cache(maxsize=4096)
def _schedule(method: Method, epochs: int) -> tuple[float, int]:
    """Ask a method for its stages on a small stand-in for the data."""
    blank = np.zeros(_STAND_IN_PAIRS)
    table = np.zeros((epochs, _STAND_IN_PAIRS), np.float32)
    stages = method.stages(
        Task(np.resize(np.array([0, 1], np.int8), _STAND_IN_PAIRS), blank, epochs, 0, table)
    )
    sizes = [size for stage in stages for size in stage.pass_sizes()]
    return sum(sizes) / _STAND_IN_PAIRS, len(sizes)
