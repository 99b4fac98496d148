"""A whole training of the paper's RE2 on each engine, in one table. It takes a GPU if there is one.

Usage: python benchmarks/engines.py [--with-tests] [PAIRS]

Without PAIRS it trains on 4,000 generated ones. `--with-tests` first runs the GPU tests.
"""

import subprocess
import sys
import time
from pathlib import Path

from rich.console import Console
from rich.table import Table

from lnrc.config.dataset import Dataset
from lnrc.config.training import TrainConfig
from lnrc.loading.datasets import load_corpora, synthetic_corpus
from lnrc.methods import Standard
from lnrc.models import RE2
from lnrc.training.engine import Engine
from lnrc.training.engine_choice import choose_engine
from lnrc.training.hardware import choose_device, using_threads, why_no_gpu
from lnrc.training.loop import Trainer
from lnrc.training.run import Run, RunConfig

EPOCHS = {"cpu": 1, "cuda": 10}


def train(run: Run, engine: Engine) -> tuple[float, int]:
    """Return a run's seconds, set-up and scoring included, and the pairs that it trained on."""
    start = time.perf_counter()
    trainer = Trainer(run, engine)
    list(trainer.epochs())
    examples = trainer.result().record.examples_seen
    return time.perf_counter() - start, examples


def main(pairs: str | None, with_tests: bool) -> int:
    """Print the table, and return the status of the tests."""
    if with_tests and (cause := why_no_gpu()):
        sys.exit(f"These tests need a GPU. {cause}")
    status = subprocess.call([sys.executable, "-m", "pytest", "-qm", "gpu"]) if with_tests else 0
    device, corpus = choose_device("auto"), synthetic_corpus(4000, 300)
    if pairs:
        dataset = Dataset(train=Path(pairs), train_size=10_000, raw_rows=True)
        corpus, _ = load_corpora({"pairs": dataset})["pairs"]
    table = Table("Precision", "Engine", "First run, s", "Later, s", "Pairs a second", "Gain")
    table.caption = (
        f"On the {device}." + f" GPU tests {'FAILED' if status else 'passed'}." * with_tests
    )
    for precision in ("float32", "bfloat16")[: 1 + (device.type == "cuda")]:
        training = TrainConfig(epochs=EPOCHS[device.type], precision=precision)
        config, times = RunConfig(Standard(), RE2(), training), []
        for asked in ("eager", "static"):
            engine = choose_engine(asked, config, device)
            (first, _), (later, examples) = (train(Run(corpus, config, s), engine) for s in (0, 1))
            times.append(later)
            figures = f"{first:.1f}", f"{later:.2f}", f"{examples / later:,.0f}"
            table.add_row(precision, engine.name, *figures, f"{times[0] / later:.2f}×")
    Console().print(table)
    return status


if __name__ == "__main__":
    files = [each for each in sys.argv[1:] if each != "--with-tests"]
    with using_threads(1):
        sys.exit(main(files[0] if files else None, "--with-tests" in sys.argv))
