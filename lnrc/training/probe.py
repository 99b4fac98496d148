"""A few timed steps, from which a sweep's duration is estimated."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch

from lnrc.data.corpus import Corpus
from lnrc.methods.learner import Learner
from lnrc.training.evaluator import Evaluator
from lnrc.training.hardware import using_threads
from lnrc.training.run import RunConfig
from lnrc.training.step import TrainStep
from lnrc.utils.seeds import shuffled

_SECONDS = 2.0
_SCORED_PAIRS = 500


@dataclass(frozen=True)
class Probe:
    """The seconds to train on one pair and to score one, and the size of the network."""

    train_seconds: float
    score_seconds: float
    weight_bytes: int


def probe(corpus: Corpus, config: RunConfig, device: torch.device, threads: int) -> Probe:
    """Time the standard learner on random batches of a corpus."""
    network = config.model.build(torch.tensor(corpus.vectors, device=device))
    step = TrainStep(Learner(network), corpus, config, device)
    order, size = shuffled(len(corpus.train), "probe"), config.training.batch_size
    batches = itertools.cycle(order[start : start + size] for start in range(0, len(order), size))
    sample = corpus.dev.take(shuffled(len(corpus.dev), "probe")[:_SCORED_PAIRS])
    dev = Evaluator(corpus, sample.pairs, config.model, device, config.training.precision)
    with using_threads(threads):
        return Probe(
            train_seconds=_per_pair(
                lambda: len(step.step(step.prepare(next(batches)))[1].cpu()), _SECONDS
            ),
            score_seconds=_per_pair(lambda: len(dev.network_log_odds(network)), _SECONDS / 3),
            weight_bytes=sum(tensor.nbytes for tensor in network.state_dict().values()),
        )


def _per_pair(work: Callable[[], int], seconds: float) -> float:
    work()
    pairs, start = 0, time.perf_counter()
    while not pairs or time.perf_counter() - start < seconds:
        pairs += work()
    return (time.perf_counter() - start) / pairs
