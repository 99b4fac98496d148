"""The static engine's self-check: replayed steps must equal eager ones on this machine.

`python -m lnrc.training.static.check DEVICE PRECISION` prints the fault, or an empty line, last.
If an error keeps it from comparing, it prints that and exits with 1. It is a program of its own
because a capture that fails can spoil its process.
"""

import sys
from dataclasses import replace
from typing import cast

import numpy as np
import torch

from lnrc.config.noise import Noise
from lnrc.config.training import Precision, TrainConfig
from lnrc.loading.datasets import synthetic_corpus
from lnrc.methods import METHODS, Standard
from lnrc.models import RE2
from lnrc.training.engine import Engine
from lnrc.training.loop import Trainer
from lnrc.training.run import Run, RunConfig
from lnrc.training.static.engine import StaticEngine
from lnrc.training.static.replay import capture, trace
from lnrc.utils.arrays import Floats
from lnrc.utils.errors import explain

# The last batch of an epoch is short.
_PAIRS, _BATCH_SIZE, _EPOCHS, _NOISE = 50, 20, 3, 0.2
# In bfloat16, rounding alone makes a gap of about 0.015, and a skipped optimiser one of 0.15.
_TOLERANCE = {"float32": 0.002, "bfloat16": 0.08}


def find_fault(device: torch.device, precision: Precision) -> str | None:
    """Train each built-in method for a few steps on both engines, and say where they differ."""
    on_gpu = device.type == "cuda"
    replayed = StaticEngine(device, capture if on_gpu else trace, compiled=on_gpu)
    training = TrainConfig(
        epochs=_EPOCHS, batch_size=_BATCH_SIZE, precision=precision, schedule="cosine"
    )
    plain = RunConfig(Standard(), RE2(hidden=20, dropout=0), training, Noise(rate=_NOISE))
    kinds = [kind for kind in METHODS.values() if vars(kind).get("replayable")]
    methods = [kind.parse({"rho": _NOISE} if "rho" in kind.key_names() else {}) for kind in kinds]
    # Dropout's masks differ between the engines, so with it the static one is held to itself.
    comparisons = [(replace(plain, method=method), Engine(device)) for method in methods]
    comparisons += [(plain.with_values({"model.dropout": 0.3}), StaticEngine(device))]
    comparisons += [(replace(plain, selection="posterior"), Engine(device))]
    corpus = synthetic_corpus(_PAIRS, 20)
    for config, reference in comparisons:
        run = Run(corpus, config, seed=0)
        expected, found = _outputs(run, reference), _outputs(run, replayed)
        gap = abs(found - expected).mean() / abs(expected).mean()
        if not gap <= _TOLERANCE[precision]:
            return f"Replayed steps of {config.method.name} differ from plain ones by {gap:.1%}."
    return None


def _outputs(run: Run, engine: Engine) -> Floats:
    """Train a run, and return its margins in each epoch and its last dev log-odds."""
    trainer = Trainer(run, engine, keep_margins=True)
    list(trainer.epochs())
    if run.config.selection != "labels":
        trainer.result()  # This leaves the averaged weights in the network.
    dev = engine.evaluator(run, run.corpus.dev).network_log_odds(trainer.learner.network)
    return np.concatenate([trainer.margins.ravel(), dev])


if __name__ == "__main__":
    try:
        print(find_fault(torch.device(sys.argv[1]), cast(Precision, sys.argv[2])) or "")
    except Exception as error:
        print(explain(error))
        sys.exit(1)
