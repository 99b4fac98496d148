"""Searches whose runs only wait, in lnrc and in plain Ray Tune with `OptunaSearch`.

`scheduling.py waiting` runs them. Each run sleeps, and appends when it began and ended to a file.
In lnrc it is a real run all the same, of a network with two units, which leaves all its records.
So plain Tune is timed both with trials that train that network, and with trials that do nothing.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
import yaml

from lnrc.config.training import TrainConfig
from lnrc.loading.datasets import synthetic_corpus
from lnrc.methods import Standard
from lnrc.models import RE2
from lnrc.plugin import Learner, Method, Range, Setup
from lnrc.training.engine import Engine
from lnrc.training.loop import Trainer
from lnrc.training.run import Run, RunConfig

PAIRS = 20


def wait(seconds: float, x: float) -> None:
    """Sleep for between half and one and a half times `seconds`, by a parameter from 0 to 1."""
    start = time.time()
    time.sleep(seconds * (0.5 + x))
    with Path(os.environ["SPANS"]).open("a") as file:
        print(start, time.time(), file=file)


class Waiting(Method):
    """Waits once before it learns."""

    name = "waiting"

    seconds: float = 0.0
    x: float = 0.5

    @classmethod
    def space(cls, epochs: int) -> dict[str, Range]:
        """Search the length of the wait."""
        return {"x": Range(low=0, high=1)}

    def learner(self, setup: Setup) -> Learner:
        """Wait, unless this is the contract's check."""
        learner = Learner(setup.new_network())
        if setup.pairs == PAIRS:
            learner.begin_epoch = lambda epoch: wait(self.seconds, self.x)
        return learner


def with_lnrc(folder: Path, trials: int, slots: int, seconds: float) -> np.ndarray:
    """Search one cell. Returns the start and the end of each wait."""
    sizes = {"train_size": PAIRS, "dev_size": 20, "test_size": 20, "vector_size": 4}
    spec = {
        "datasets": {"tiny": {"source": "synthetic", **sizes}},
        "methods": [{"name": __file__, "params": {"seconds": seconds}}],
        "model": {"hidden": 2},
        "epochs": 1,
        "trials": trials,
        "search": {"parallel": slots},
    }
    folder.mkdir()
    (folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    return _spans(folder, slots, "-m", "lnrc", "sweep", "spec.yaml")


def with_tune(folder: Path, trials: int, slots: int, seconds: float, trains: bool) -> np.ndarray:
    """Run the same search in plain Ray Tune. Its trials store no record and no weights."""
    folder.mkdir()
    return _spans(folder, slots, __file__, str(trials), str(seconds), str(trains))


def busy_share(spans: np.ndarray, slots: int) -> float:
    """Return the share of the slots' time, from the first start to the last end, spent in runs."""
    return float(np.diff(spans).sum() / (slots * np.ptp(spans)))


def seconds_a_trial(spans: np.ndarray) -> float:
    """Return the mean time from one start to the next, without the first, which loads modules."""
    return float(np.diff(np.sort(spans[:, 0]))[1:].mean())


def _spans(folder: Path, slots: int, *arguments: str) -> np.ndarray:
    settings = {"SPANS": str(folder / "spans"), "RAY_OVERRIDE_RESOURCES": f'{{"CPU": {slots}}}'}
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=folder, env=os.environ | settings, check=True, capture_output=True)
    return np.loadtxt(folder / "spans")


def _train_tiny() -> None:
    run = Run(
        synthetic_corpus(PAIRS, 4), RunConfig(Standard(), RE2(hidden=2), TrainConfig(epochs=1)), 0
    )
    list((trainer := Trainer(run, Engine(torch.device("cpu")))).epochs())
    trainer.result()


def _plain_search(trials: int, seconds: float, trains: bool) -> None:
    from ray import tune
    from ray.tune.search.optuna import OptunaSearch

    from lnrc.execution.ray_tune.cluster import connected

    def trial(config: dict[str, float]) -> None:
        wait(seconds, config["x"])
        if trains:
            _train_tiny()
        tune.report({"score": config["x"]})

    search = tune.TuneConfig(
        "max", "score", OptunaSearch(seed=0), num_samples=trials, reuse_actors=True
    )
    # Only Ray's start is lnrc's, which keeps it off the network.
    with connected(None):
        tune.Tuner(
            trial,
            param_space={"x": tune.uniform(0, 1)},
            tune_config=search,
            run_config=tune.RunConfig(storage_path=str(Path.cwd()), verbose=0),
        ).fit()


if __name__ == "__main__":
    _plain_search(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3] == "True")
