"""How many pairs a run will train on and score, estimated before its stages are known."""

from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import numpy as np

from lnrc.data.corpus import Corpus
from lnrc.methods.base import Method, Task
from lnrc.training.augmentation import augment
from lnrc.training.run import RunConfig, stages_of
from lnrc.utils.errors import LnrcError

_SCORING_COST = 0.3
_STAND_IN_PAIRS = 1000


@dataclass(frozen=True)
class Cost:
    """Pairs that are trained on, counted once for each network, and pairs that are scored."""

    trained: float
    scored: float

    @classmethod
    def mean(cls, costs: "list[Cost]") -> "Cost":
        """Average several."""
        return cls(fmean(each.trained for each in costs), fmean(each.scored for each in costs))

    def __mul__(self, share: float) -> "Cost":
        return Cost(share * self.trained, share * self.scored)

    @property
    def total(self) -> float:
        """Both as a number of trained pairs, for when nothing has been timed."""
        return self.trained + _SCORING_COST * self.scored


def cost_of(config: RunConfig, corpus: Corpus) -> Cost:
    """Count a run's epochs, its validations and its two tests."""
    examples_per_pair, passes = _stage_sizes(config.method, config.training.epochs)
    pairs = len(augment(np.arange(len(corpus.train)), corpus, config.training, seed=0))
    return Cost(
        trained=config.method.networks * examples_per_pair * pairs,
        scored=passes * len(corpus.dev) + 2 * len(corpus.test),
    )


@lru_cache(maxsize=4096)
def _stage_sizes(method: Method, epochs: int) -> tuple[float, int]:
    """Return a method's examples for each pair, and its epochs, from its stages on random data."""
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
