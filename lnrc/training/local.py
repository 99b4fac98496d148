"""Running one training in this process, with no Ray."""

import logging
from dataclasses import replace

import torch

from lnrc.errors import LnrcError
from lnrc.meter import meter
from lnrc.methods import Standard
from lnrc.training.loop import Trainer
from lnrc.training.passes import plan_passes
from lnrc.training.training import Training

_log = logging.getLogger(__name__)


def train_here(training: Training, device: torch.device, keep_margins: bool = False) -> Trainer:
    """Run all the epochs of a training, after those of its warm-up if it needs one."""
    if training.method.needs_warm_up:
        warm_up = train_here(replace(training, method=Standard()), device)
        training = replace(training, loss_table=warm_up.loss_table)
    trainer, total = Trainer(training, device, keep_margins), plan_passes(training)[-1].total
    with meter(f"Training {training.method.name}", total) as show:
        for _ in trainer.epochs(show):
            pass
    if trainer.history[0].dev_accuracy is None:
        raise LnrcError("The training diverged. Lower learning_rate.")
    if trainer.history[-1].dev_accuracy is None:
        _log.warning("The training diverged in epoch %d.", len(trainer.history))
    return trainer
