"""What `lnrc bench` does not show: two trials at once, co-teaching, a worker's memory, warm-ups.

Usage: python benchmarks/training.py PAIRS
"""

import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import pandas as pd
import psutil
import torch
import yaml

from lnrc.config.dataset import Dataset, ReadOptions
from lnrc.config.spec_file import load_spec
from lnrc.corpus.corpus import Corpus
from lnrc.loading.datasets import load_corpora
from lnrc.methods import Method, Standard
from lnrc.methods.co_teaching import CoTeaching
from lnrc.models.ops.products import product
from lnrc.models.re2 import RE2
from lnrc.reading.pairs import read_pairs
from lnrc.training.engine import Engine
from lnrc.training.run import Run, RunConfig
from lnrc.training.step import TrainStep
from lnrc.utils.digests import shuffled

TURNS, STEPS = 12, 6
WORKER_PAIRS = 400_000


def steps_of(method: Method, corpus: Corpus) -> Callable[[], None]:
    """Give a function that takes the same few steps each time."""
    torch.set_num_threads(1)
    cpu = torch.device("cpu")
    learner = method.learner(
        Engine(torch.device("cpu")).setup(Run(corpus, RunConfig(method, RE2()), 0))
    )
    stepper = TrainStep(learner, corpus, RunConfig(method, RE2()), cpu)

    def work() -> None:
        for rows in shuffled(len(corpus.train), "steps")[: 100 * STEPS].reshape(STEPS, -1):
            stepper.step(stepper.prepare(rows, elapsed=5))

    work()
    return work


def seconds(work: Callable[[], object]) -> float:
    """Time one call."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def serve(corpus: Corpus, line: Connection) -> None:
    """Do the work that is named, and answer with its time."""
    left, right = torch.randn(2500, 900), torch.randn(450, 900)
    works = {
        "trials": steps_of(Standard(), corpus),
        "bare products": lambda: [product(left, right).shape for _ in range(40)],
    }
    while name := line.recv():
        line.send(seconds(works[name]))


def two_against_one(corpus: Corpus) -> None:
    """Run one process and then two, in turns."""
    context = multiprocessing.get_context("spawn")
    lines = []
    for _ in range(2):
        ours, theirs = context.Pipe()
        context.Process(target=serve, args=(corpus, theirs)).start()
        lines.append(ours)

    def rate(name: str, processes: int) -> float:
        for line in lines[:processes]:
            line.send(name)
        return sum(1 / line.recv() for line in lines[:processes])

    names = "trials", "bare products"
    turns = [[rate(name, 2) / rate(name, 1) for name in names] for _ in range(TURNS)]
    for name, gains in zip(names, zip(*turns, strict=True), strict=True):
        print(f"Two {name} on two cores: {statistics.median(gains):.2f}× one")
    for line in lines:
        line.send(None)


def co_teaching(corpus: Corpus) -> None:
    """Compare a step that learns from 60% of the batch with one that learns from all of it."""
    some, every = (steps_of(CoTeaching(rho=rho), corpus) for rho in (0.4, 0))
    ratio = statistics.median(seconds(some) / seconds(every) for _ in range(TURNS // 2))
    print(f"Co-teaching that keeps 60% of each batch takes {ratio:.2f} of the time of keeping all")


def worker_memory(file: Path, folder: Path) -> None:
    """Watch a real Ray worker through an epoch on the file's pairs, repeated with new texts."""
    pairs = read_pairs(file, ReadOptions())
    copies = [
        pd.DataFrame(
            {
                "question1": [f"{text} {copy}" for text in pairs.first],
                "question2": [f"{text} {copy}" for text in pairs.second],
                "label": pairs.labels,
            }
        )
        for copy in range(-(-(WORKER_PAIRS + 20_000) // len(pairs)))
    ]
    pd.concat(copies).to_csv(folder / "pairs.csv", index=False)
    dataset = {"train": "pairs.csv", "train_size": WORKER_PAIRS}
    spec = {"datasets": {"large": dataset}, "methods": ["standard"], "epochs": 1}
    (folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    driver = psutil.Popen([sys.executable, "-m", "lnrc", "sweep", "spec.yaml"], cwd=folder)
    peak = 0
    while driver.poll() is None:
        with suppress(psutil.Error):
            for child in driver.children(recursive=True):
                if child.name().startswith("ray::Implicit"):
                    peak = max(peak, child.memory_info().rss)
        time.sleep(0.5)
    if driver.returncode or not peak:
        sys.exit("The sweep failed.")
    print(f"A worker on {WORKER_PAIRS:,} pairs peaks at {peak / 1e9:.2f} GB, shared pages included")


def saved_epochs() -> None:
    """Count the warm-up epochs that the `paper` preset would train if each trial ran its own."""
    spec = load_spec("paper")
    cells = len(spec.datasets) * len(spec.noise_rates)
    trainings = cells * (spec.trials + spec.seeds - 1)
    print(f"Shared warm-ups serve {trainings} curriculum trainings of the tables in `paper`.")
    print(f"At k = 6 they save {6 * trainings:,} epochs.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    path = Path(sys.argv[1])
    dataset = Dataset(train=path, train_size=5000, raw_rows=True)
    loaded, _ = load_corpora({"pairs": dataset})["pairs"]
    two_against_one(loaded)
    co_teaching(loaded)
    saved_epochs()
    with tempfile.TemporaryDirectory() as scratch:
        worker_memory(path, Path(scratch))
