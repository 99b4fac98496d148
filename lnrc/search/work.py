"""How much work a training is, known before its rows are."""

from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import numpy as np

from lnrc.data.corpus import Corpus
from lnrc.errors import LnrcError
from lnrc.methods.base import Method, Task
from lnrc.spec import Protocol
from lnrc.training.augmentation import augment
from lnrc.training.training import stages_of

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
    random = np.random.RandomState(0)
    labels = random.randint(2, size=_STAND_IN_PAIRS).astype(np.int8)
    table = random.randn(epochs, _STAND_IN_PAIRS).astype(np.float32)
    try:
        stages = stages_of(method, Task(labels, random.rand(_STAND_IN_PAIRS), epochs, 0, table))
    except LnrcError:
        # This is only an estimate, and a plug-in's rule may well suit the real data.
        return epochs, epochs
    sizes = [size for stage in stages for size in stage.pass_sizes()]
    return sum(sizes) / _STAND_IN_PAIRS, len(sizes)
