"""Timing pieces of work, such as a few training steps, from which a sweep's time is estimated."""

import itertools
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import torch

from lnrc.corpus.corpus import Corpus
from lnrc.methods.standard import Standard
from lnrc.methods.with_label_model import WithLabelModel
from lnrc.training.engine import Engine
from lnrc.training.epochs import plan_epochs
from lnrc.training.hardware import has_bfloat16, using_threads
from lnrc.training.run import Run, RunConfig
from lnrc.utils.digests import shuffled

_SECONDS = 2.0
_PLAIN = "eager", "cpu", "float32"
# A GPU is waited for after each group of steps, as it is after an epoch.
_STEPS_AT_ONCE = {"cpu": 1, "cuda": 100}
_SCORED_PAIRS = 500
_FITTED_PAIRS = 2000


@dataclass(frozen=True)
class Probe:
    """The seconds to train on one pair and to score one, and the size of the network."""

    train_seconds: float
    score_seconds: float
    weight_bytes: int
    in_bfloat16: "Probe | None" = None
    """The same in that precision, for a run in float32 on a CPU that has it."""
    device: str = "cpu"


def seconds_of(work: Callable[[], object], device: torch.device | str = "cpu") -> float:
    """Time some work, until the device has finished it too."""
    torch.get_device_module(device).synchronize()
    start = time.perf_counter()
    work()
    torch.get_device_module(device).synchronize()
    return time.perf_counter() - start


def probe(corpus: Corpus, config: RunConfig, threads: int, engine: Engine) -> Probe:
    """Time the standard learner on random batches of a corpus."""
    found = _probe(corpus, config, threads, engine)
    is_plain = (engine.name, engine.device.type, config.training.precision) == _PLAIN
    if not is_plain or not has_bfloat16(engine.device):
        return found
    rounded = replace(config, training=config.training.model_copy(update={"precision": "bfloat16"}))
    return replace(found, in_bfloat16=_probe(corpus, rounded, threads, engine))


def _probe(corpus: Corpus, config: RunConfig, threads: int, engine: Engine) -> Probe:
    run = Run(corpus, replace(config, method=Standard()), seed=0)
    learner = Standard().learner(engine.setup(run))
    step, planned = engine.train_step(run, learner), plan_epochs(run)[0].steps()
    count = min(len(planned), _STEPS_AT_ONCE[engine.device.type])
    steps = itertools.cycle(planned)
    sample = corpus.dev.take(shuffled(len(corpus.dev), "probe")[: _SCORED_PAIRS * count])
    dev = engine.evaluator(run, sample)

    def train() -> int:
        return len(step.epoch([*itertools.islice(steps, count)])[1])

    with using_threads(threads):
        training = _per_pair(train, _SECONDS)
        scoring = _per_pair(lambda: len(dev.network_log_odds(learner.network)), _SECONDS / 3)
    weight_bytes = sum(tensor.nbytes for tensor in learner.state_dict().values())
    return Probe(training, scoring, weight_bytes, device=engine.device.type)


def learner_seconds(corpus: Corpus, config: RunConfig) -> float:
    """Time the building of a learner on a sample, and scale up what a label model takes of it."""
    rows = shuffled(len(corpus.train), "probe")[:_FITTED_PAIRS]
    sample = replace(corpus, train=corpus.train.take(rows), overlap=corpus.overlap[rows])
    setup = Engine(torch.device("cpu")).setup(Run(sample, config, seed=0))
    seconds = seconds_of(partial(config.method.learns_as().learner, setup))
    # A label model also scores the dev and the test pairs, each at half the cost of fitting one.
    pairs = len(corpus.train) + (len(corpus.dev) + len(corpus.test)) / 2
    return seconds * (pairs / len(rows) if isinstance(config.method, WithLabelModel) else 1)


def import_seconds() -> float:
    """Time a new process that imports what a worker does."""
    command = [sys.executable, "-c", "import lnrc.training.loop"]
    return seconds_of(partial(subprocess.run, command, capture_output=True))


def _per_pair(work: Callable[[], int], seconds: float) -> float:
    """Repeat work, which returns its number of pairs, for some seconds after one untimed call."""
    work()
    pairs, spent = list[int](), 0.0
    while spent < seconds:
        spent += seconds_of(lambda: pairs.append(work()))
    return spent / sum(pairs)
