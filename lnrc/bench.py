"""How close RE2's training step comes to what the machine can do.

The packed step, the padded step, scoring and a bare matrix product take turns, so that a change in
the machine's speed falls on all four. Each figure is a median over the turns.

`python -m lnrc.bench FILE` reads texts that have spaces between their tokens, and so needs none of
Ray, Optuna, NLTK and jieba.
"""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from lnrc.data.corpus import Corpus
from lnrc.errors import InputError
from lnrc.keys import shuffled
from lnrc.methods.base import Learner
from lnrc.models.products import product
from lnrc.models.re2 import RE2
from lnrc.models.re2_padded import PaddedNetwork
from lnrc.settings import Count, Settings
from lnrc.spec import Dataset, Precision, Protocol
from lnrc.store.corpora import load_corpora
from lnrc.training.hardware import choose_device, using_threads
from lnrc.training.scoring import Scorer
from lnrc.training.stepper import Stepper
from lnrc.training.training import Conditions

FLOP_PER_TOKEN = 4.185e6
"""The matrix products of a forward and a backward pass of the paper's RE2, for one real token."""

_CEILING_SHAPE = 2500, 900, 450
_SCORED_PAIRS = 2000


class Bench(Settings):
    """What to time on."""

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


def measure(file: Path, options: Dataset, bench: Bench) -> Benchmark:
    """Time whole steps, with batching and the optimiser, on random batches of a file's pairs."""
    device = choose_device(bench.device)
    dataset = options.model_copy(update={"train": file, "dev_size": 1, "test_size": 1})
    corpus, _ = load_corpora({"bench": dataset})["bench"]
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


def _take_turns(corpus: Corpus, bench: Bench, device: torch.device) -> np.ndarray:
    """For each turn: the pairs, their tokens, and the seconds of each contender."""
    model = RE2()
    plain, conditions = (
        Conditions(model, Protocol(precision=each)) for each in ("float32", bench.precision)
    )
    vectors = torch.tensor(corpus.vectors)
    packed = Stepper(Learner(model.build(vectors)), corpus, conditions, device)
    padded = Stepper(Learner(PaddedNetwork(model.build(vectors))), corpus, plain, device)
    sample = corpus.train.take(shuffled(len(corpus.train), "scored")[:_SCORED_PAIRS])
    scorer = Scorer(corpus, sample.pairs, conditions, device)
    score = partial(scorer.log_odds, model.build(vectors).to(device))
    m, k, n = _CEILING_SHAPE
    dtype = getattr(torch, bench.precision)
    left, right = (torch.randn(rows, k, dtype=dtype, device=device) for rows in (m, n))
    products = partial(product, left, right), partial(torch.mm, left, right.T)

    def batch(turn: int) -> np.ndarray:
        return shuffled(len(corpus.train), "bench", turn)[: plain.protocol.batch_size]

    def seconds(work: Callable[[], object]) -> float:
        torch.get_device_module(device).synchronize()
        start = time.perf_counter()
        work()
        torch.get_device_module(device).synchronize()
        return time.perf_counter() - start

    # A worker compiles a kernel for each shape once. Other batches than the timed ones do so here.
    for turn in range(2 * bench.steps):
        packed.step(batch(-1 - turn), 0)
    turns = []
    for rows in map(batch, range(1 + bench.steps)):
        tokens = corpus.sentences.lengths(corpus.train.pairs[rows]).sum()
        rates = [np.median([seconds(each) for _ in range(3)]) for each in products]
        steps = [seconds(partial(each.step, rows, 0)) for each in (packed, padded)]
        turns.append([len(rows), tokens, *steps, seconds(score) / len(sample), *rates])
    return np.array(turns[1:])


def _main() -> None:
    parser = argparse.ArgumentParser(
        "python -m lnrc.bench", description="Time RE2's training step."
    )
    parser.add_argument("file", type=Path, help="labelled pairs, with spaces between their tokens")
    for name, default in Bench():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    arguments = vars(parser.parse_args())
    try:
        result = measure(arguments.pop("file"), Dataset(language="spaces"), Bench.parse(arguments))
    except InputError as error:
        parser.error(str(error))
    print(json.dumps(asdict(result), indent=2))


if __name__ == "__main__":
    _main()
