"""A job is a run that has yet to be trained, with an estimate of what it will cost."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate

import numpy as np

from lnrc.corpus.corpus import Corpus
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
    margins = random.randn(epochs, _STAND_IN_PAIRS).astype(np.float32)
    try:
        stages = stages_of(method, Task(labels, random.rand(_STAND_IN_PAIRS), epochs, 0, margins))
    except LnrcError:
        # This is only an estimate, and a plug-in's rule may well suit the real data.
        return epochs, epochs
    sizes = [size for stage in stages for size in stage.pass_sizes()]
    return sum(sizes) / _STAND_IN_PAIRS, len(sizes)


@dataclass(frozen=True)
class Job:
    """A run's configuration, with the keys of the corpus and the warm-up that it reads."""

    key: str
    dataset: str
    corpus: str
    config: RunConfig
    seed: int
    warm_up: str | None
    """The key of the run whose margins the method reads."""
    is_warm_up: bool
    label: str
    epoch_sizes: tuple[int, ...]
    cost: Cost
    until: int | None = None
    """The number of epochs after which to pause, if the run is not to be finished."""
    rank: int = 0
    """Jobs of a lower rank start first."""
    for_weights: bool = False
    """Whether the run has finished before, and is trained again because its weights are gone."""

    @property
    def examples(self) -> int:
        """The pairs that the whole run trains on."""
        return sum(self.epoch_sizes)

    def cost_of(self, examples: int) -> float:
        """Return the part of the run's total cost that some of its examples make up."""
        return self.cost.total * examples / self.examples

    def up_to(self, share: float) -> "Job":
        """Return the job that pauses after the epoch that reaches a share of the examples."""
        seen = accumulate(self.epoch_sizes)
        epochs = 1 + sum(examples < share * self.examples for examples in seen)
        return replace(self, until=epochs if epochs < len(self.epoch_sizes) else None)

    @property
    def name(self) -> str:
        """The run's name in a message."""
        name = f"{self.dataset}, {self.config.noise.phrase}, {self.label}, seed {self.seed}"
        return f"{name}, again for its weights" if self.for_weights else name
