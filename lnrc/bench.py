"""How close RE2's training step comes to what the machine can do.

The packed step, the padded step and a bare matrix product take turns, so that a change in the
machine's speed falls on all three. Each figure is a median over the turns.
"""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from lnrc.data.corpus import Corpus
from lnrc.errors import InputError
from lnrc.keys import shuffled
from lnrc.methods.base import Learner
from lnrc.models.re2 import RE2
from lnrc.models.re2_padded import PaddedNetwork
from lnrc.spec import Dataset, Protocol
from lnrc.store.corpora import load_corpora
from lnrc.training.probe import using_threads
from lnrc.training.stepper import Stepper

FLOP_PER_TOKEN = 4.185e6
"""The matrix products of a forward and a backward pass of the paper's RE2, for one real token."""

_CEILING_SHAPE = 2500, 900, 450
_UNTIMED_STEPS = 2


@dataclass(frozen=True)
class Benchmark:
    """The figures of one run, on the CPU in float32."""

    pairs_per_second: float
    speedup_over_padded: float
    share_of_ceiling: float
    ceiling_gflops: float
    tokens_per_pair: float
    threads: int
    steps: int


def measure(dataset: Dataset, threads: int, steps: int) -> Benchmark:
    """Time whole steps, with batching and the optimiser, on random batches of a file's pairs."""
    if threads < 1 or steps < 1:
        raise InputError("The numbers of threads and of steps must be at least 1.")
    corpus, _ = load_corpora({"bench": dataset})["bench"]
    with using_threads(threads):
        pairs, tokens, packed, padded, product = _take_turns(corpus, steps).T
    ceiling = 2 * np.prod(_CEILING_SHAPE) / product
    return Benchmark(
        pairs_per_second=float(statistics.median(pairs / packed)),
        speedup_over_padded=float(statistics.median(padded / packed)),
        share_of_ceiling=float(statistics.median(tokens * FLOP_PER_TOKEN / packed / ceiling)),
        ceiling_gflops=float(statistics.median(ceiling) / 1e9),
        tokens_per_pair=float(tokens.sum() / pairs.sum()),
        threads=threads,
        steps=steps,
    )


def _take_turns(corpus: Corpus, steps: int) -> np.ndarray:
    """For each turn: the pairs, their tokens, and the seconds of the three contenders."""
    protocol, cpu, vectors = Protocol(), torch.device("cpu"), torch.tensor(corpus.vectors)
    packed = Stepper(Learner(RE2().build(vectors)), corpus, protocol, cpu)
    padded = Stepper(Learner(PaddedNetwork(RE2().build(vectors))), corpus, protocol, cpu)
    m, k, n = _CEILING_SHAPE
    product = partial(torch.mm, torch.randn(m, k), torch.randn(k, n), out=torch.empty(m, n))
    turns = []
    for turn in range(_UNTIMED_STEPS + steps):
        rows = shuffled(len(corpus.train), "bench", turn)[: protocol.batch_size]
        tokens = corpus.sentences.lengths(corpus.train.pairs[rows]).sum()
        seconds = [_time(partial(stepper.step, rows, 0)) for stepper in (packed, padded)]
        turns.append([len(rows), tokens, *seconds, min(_time(product) for _ in range(3))])
    return np.array(turns[_UNTIMED_STEPS:])


def _time(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
