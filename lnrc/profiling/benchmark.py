"""How close RE2's training step comes to what the machine can do.

The packed step, the padded step, scoring and a bare matrix product take turns, so that a change in
the machine's speed falls on all four. Each figure is a median over the turns.
"""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
import torch

from lnrc.config.dataset import file_options
from lnrc.config.resources import EngineName
from lnrc.config.settings import Count, Settings
from lnrc.config.training import Precision, TrainConfig
from lnrc.execution.timing import seconds_of
from lnrc.loading.files import load_files
from lnrc.loading.splits import make_corpus
from lnrc.methods.learner import Learner
from lnrc.methods.standard import Standard
from lnrc.models.ops.products import product
from lnrc.models.re2 import RE2, Network
from lnrc.models.re2_padded import PaddedNetwork
from lnrc.training.engine import Engine
from lnrc.training.engine_choice import with_engine
from lnrc.training.epochs import PlannedStep
from lnrc.training.hardware import choose_device, using_threads
from lnrc.training.run import Run, RunConfig
from lnrc.training.step import TrainStep
from lnrc.utils.digests import shuffled

FLOP_PER_TOKEN = 4.185e6
"""The matrix products of a forward and a backward pass of the paper's RE2, for one real token."""

_CEILING_SHAPE = 2500, 900, 450
_SCORED_PAIRS = 2000
# The static engine plans and reads back once for many steps, so it is timed on many.
_STATIC_STEPS = {"cpu": 2, "cuda": 100}


class BenchOptions(Settings):
    """The hardware and precision to benchmark, and how many steps to time."""

    threads: Count = 1
    steps: Count = 20
    device: Literal["cpu", "cuda"] = "cpu"
    precision: Precision = "float32"
    engine: EngineName = "auto"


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
    engine: str
    speedup_over_eager: float


def benchmark(file: str | Path, **options: Any) -> Benchmark:
    """Time RE2's training step, with batching and the optimiser, on the pairs of a file.

    `options` are `threads`, `steps`, `device`, `precision`, `engine`, and how to read the file.
    """
    own = {key: options.pop(key) for key in BenchOptions.key_names() if key in options}
    bench = BenchOptions.parse(own)
    dataset = file_options(options, ["language"], trust_labels=True, raw_rows=True)
    device = choose_device(bench.device)
    corpus, _ = make_corpus(load_files({"train": file}, dataset), dataset, held_out=())
    run = Run(corpus, RunConfig(Standard(), RE2(), TrainConfig(precision=bench.precision)), seed=0)
    with using_threads(bench.threads):
        return with_engine(partial(_measure, run, bench), bench.engine, run.config, device)


def _measure(run: Run, bench: BenchOptions, engine: Engine) -> Benchmark:
    pairs, tokens, eager, padded, packed, scoring, own, default = _take_turns(run, bench, engine).T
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
        speedup_over_eager=float(np.median(eager / packed)),
        engine=engine.name,
        **bench.model_dump(exclude={"engine"}),
    )


def _take_turns(run: Run, bench: BenchOptions, engine: Engine) -> np.ndarray:
    """Return a row for each turn: its pairs, their tokens, and the seconds of each thing timed."""
    corpus, device, plain = run.corpus, engine.device, RunConfig(Standard(), RE2())
    new_network = engine.setup(run).new_network
    packed = TrainStep(Learner(new_network()), corpus, run.config, device)
    padded = TrainStep(Learner(PaddedNetwork(cast(Network, new_network()))), corpus, plain, device)
    static = engine.train_step(run, Learner(new_network())) if engine.name == "static" else None
    size, rate = plain.training.batch_size, plain.training.learning_rate
    repeats = min(_STATIC_STEPS[device.type], math.ceil(len(corpus.train) / size))
    sample = corpus.train.take(shuffled(len(corpus.train), "scored")[:_SCORED_PAIRS])
    score = partial(engine.evaluator(run, sample).network_log_odds, new_network().to(device))
    m, k, n = _CEILING_SHAPE
    dtype = getattr(torch, bench.precision)
    left, right = (torch.randn(rows, k, dtype=dtype, device=device) for rows in (m, n))
    products = partial(product, left, right), partial(torch.mm, left, right.T)

    def batch(turn: int) -> np.ndarray:
        return shuffled(len(corpus.train), "bench", turn)[:size]

    def a_step(step: TrainStep, rows: np.ndarray, count: int = 1) -> float:
        return seconds_of(partial(step.epoch, [PlannedStep(rows, 0, rate)] * count), device) / count

    # A worker compiles a kernel for each shape once. Other batches than the timed ones do so here.
    for turn in range(2 * bench.steps):
        packed.step(packed.prepare(batch(-1 - turn)))
    turns = []
    for rows in map(batch, range(1 + bench.steps)):
        tokens = corpus.sentences.lengths(corpus.train.pairs[rows]).sum()
        rates = [np.median([seconds_of(each, device) for _ in range(3)]) for each in products]
        steps = [a_step(packed, rows), a_step(padded, rows)]
        steps.append(a_step(static, rows, repeats) if static else steps[0])
        turns.append([len(rows), tokens, *steps, seconds_of(score, device) / len(sample), *rates])
    return np.array(turns[1:])
