"""How close RE2's training step comes to what the machine can do.

The packed step, the padded step, scoring and a bare matrix product take turns, so that a change in
the machine's speed falls on all four. Each figure is a median over the turns.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from lnrc.config.dataset import Dataset
from lnrc.config.settings import Count, Settings
from lnrc.config.training import Precision, TrainConfig
from lnrc.data.corpus import Corpus
from lnrc.data.pairs import read_pairs
from lnrc.data.tokenised import tokenise_dataset
from lnrc.methods.learner import Learner
from lnrc.methods.standard import Standard
from lnrc.models.ops.products import product
from lnrc.models.re2 import RE2
from lnrc.models.re2_padded import PaddedNetwork
from lnrc.training.evaluator import Evaluator
from lnrc.training.hardware import choose_device, using_threads
from lnrc.training.run import RunConfig
from lnrc.training.step import TrainStep
from lnrc.utils.seeds import shuffled

FLOP_PER_TOKEN = 4.185e6
"""The matrix products of a forward and a backward pass of the paper's RE2, for one real token."""

_CEILING_SHAPE = 2500, 900, 450
_SCORED_PAIRS = 2000


class BenchOptions(Settings):
    """The hardware and precision to benchmark, and how many steps to time."""

    threads: Count = 1
    steps: Count = 20
    device: Literal["cpu", "cuda"] = "cpu"
    precision: Precision = "float32"


@dataclass(frozen=True)
class Benchmark:
    """The figures of one run. The padded RE2 is in float32, whatever the precision."""

    pairs_per_second: float
    speedup_over_padded: float
    share_of_ceiling: float
    scoring_speedup: float
    ceiling_gflops: float
    default_product_gflops: float
    """The rate of `torch.mm`. The ceiling is this or that of RE2's own product, the higher."""
    tokens_per_pair: float
    threads: int
    steps: int
    device: str
    precision: str


def measure(file: Path, options: Dataset, bench: BenchOptions) -> Benchmark:
    """Time whole steps, with batching and the optimiser, on random batches of a file's pairs."""
    device = choose_device(bench.device)
    pairs_read = tokenise_dataset({"train": read_pairs(file, options)}, options)
    corpus = pairs_read.corpus(pairs_read.files, options.max_tokens)
    with using_threads(bench.threads):
        pairs, tokens, packed, padded, scoring, own, default = _take_turns(corpus, bench, device).T
    flop = 2 * np.prod(_CEILING_SHAPE)
    ceiling = flop / np.minimum(own, default)
    return Benchmark(
        pairs_per_second=float(np.median(pairs / packed)),
        speedup_over_padded=float(np.median(padded / packed)),
        share_of_ceiling=float(np.median(tokens * FLOP_PER_TOKEN / packed / ceiling)),
        scoring_speedup=float(np.median(packed / pairs / scoring)),
        ceiling_gflops=float(np.median(ceiling) / 1e9),
        default_product_gflops=float(np.median(flop / default) / 1e9),
        tokens_per_pair=float(tokens.sum() / pairs.sum()),
        **bench.model_dump(),
    )


def _take_turns(corpus: Corpus, bench: BenchOptions, device: torch.device) -> np.ndarray:
    """Return a row for each turn: its pairs, their tokens, and the seconds of each thing timed."""
    model = RE2()
    plain, config = (
        RunConfig(Standard(), model, TrainConfig(precision=p)) for p in ("float32", bench.precision)
    )
    vectors = torch.tensor(corpus.vectors)
    packed = TrainStep(Learner(model.build(vectors)), corpus, config, device)
    padded = TrainStep(Learner(PaddedNetwork(model.build(vectors))), corpus, plain, device)
    sample = corpus.train.take(shuffled(len(corpus.train), "scored")[:_SCORED_PAIRS])
    evaluator = Evaluator(corpus, sample.pairs, model, device, bench.precision)
    score = partial(evaluator.network_log_odds, model.build(vectors).to(device))
    m, k, n = _CEILING_SHAPE
    dtype = getattr(torch, bench.precision)
    left, right = (torch.randn(rows, k, dtype=dtype, device=device) for rows in (m, n))
    products = partial(product, left, right), partial(torch.mm, left, right.T)

    def batch(turn: int) -> np.ndarray:
        return shuffled(len(corpus.train), "bench", turn)[: plain.training.batch_size]

    def train_on(step: TrainStep, rows: np.ndarray) -> None:
        step.step(step.prepare(rows))

    def seconds(work: Callable[[], object]) -> float:
        torch.get_device_module(device).synchronize()
        start = time.perf_counter()
        work()
        torch.get_device_module(device).synchronize()
        return time.perf_counter() - start

    # A worker compiles a kernel for each shape once. Other batches than the timed ones do so here.
    for turn in range(2 * bench.steps):
        train_on(packed, batch(-1 - turn))
    turns = []
    for rows in map(batch, range(1 + bench.steps)):
        tokens = corpus.sentences.lengths(corpus.train.pairs[rows]).sum()
        rates = [np.median([seconds(each) for _ in range(3)]) for each in products]
        steps = [seconds(partial(train_on, each, rows)) for each in (packed, padded)]
        turns.append([len(rows), tokens, *steps, seconds(score) / len(sample), *rates])
    return np.array(turns[1:])
