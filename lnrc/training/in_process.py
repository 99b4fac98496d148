"""Training one run in this process, with no sweep around it."""

from dataclasses import replace

import torch

from lnrc.config.resources import Resources
from lnrc.training.engine import Engine
from lnrc.training.engine_choice import with_engine
from lnrc.training.hardware import choose_device
from lnrc.training.loop import Trainer
from lnrc.training.run import Run
from lnrc.utils.errors import LnrcError, explain
from lnrc.utils.progress_bar import progress_bar


def local_resources(device: str, engine: str) -> Resources:
    """Check a command's device and engine, and settle what `auto` means for the first."""
    return Resources.parse({"device": choose_device(device).type, "engine": engine})


def train_run(run: Run, resources: Resources, keep_margins: bool = False) -> Trainer:
    """Train a run to its end, after its warm-up if it needs one."""
    if run.config.method.needs_warm_up:
        warm_up = train_run(replace(run, config=run.config.warm_up), resources)
        run = replace(run, margins=warm_up.margins)

    def train(engine: Engine) -> Trainer:
        trainer = Trainer(run, engine, keep_margins)
        with progress_bar("Training", sum(sum(s.pass_sizes()) for s in run.stages)) as show:
            list(trainer.epochs(show))
        return trainer

    try:
        trainer = with_engine(train, resources.engine, run.config, torch.device(resources.device))
    except (LnrcError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise LnrcError(f"The training failed: {explain(error)}") from error
    if trainer.diverged:
        raise LnrcError("The training diverged. Lower learning_rate.")
    return trainer
