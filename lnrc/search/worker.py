"""What a Tune trial does: one training, reported an epoch at a time."""

import time
from dataclasses import dataclass
from typing import Any, Literal

import ray
import torch
from ray import tune
from ray.exceptions import RayError, RayTaskError

from lnrc.errors import LnrcError
from lnrc.search.job import Job
from lnrc.spec import Resources
from lnrc.store.records import Epoch
from lnrc.training.loop import Trainer
from lnrc.training.training import Training


@dataclass(frozen=True)
class Shared:
    """What all the trials of a sweep are given."""

    corpora: dict[str, "ray.ObjectRef[Any]"]
    keeper: Any
    resources: Resources


@dataclass(frozen=True)
class Started:
    """A trial's first report."""

    earlier_epochs: list[Epoch]
    loss_table_object: str | None
    warning: str | None


@dataclass(frozen=True)
class Trained:
    """An epoch has ended."""

    epoch: Epoch
    saved: bool


@dataclass(frozen=True)
class Failed:
    """The last report of a trial that did not finish."""

    kind: Literal["error", "lost", "memory", "gpu memory", "folder"]
    reason: str


def run_trial(config: dict[str, Job], shared: Shared) -> None:
    """Run a job. An error is reported and not raised, so the worker lives on for the next."""
    try:
        _train(config["job"], shared)
    except Exception as error:
        tune.report({"event": _failure(error)})


def _train(job: Job, shared: Shared) -> None:
    keeper, table, table_object = shared.keeper, None, None
    if job.warm_up:
        reference = ray.get(keeper.loss_table.remote(job.warm_up))
        table, table_object = ray.get(reference), reference.hex()
    training = Training(
        ray.get(shared.corpora[job.corpus]), job.conditions, job.method, job.seed, table
    )
    if training.key != job.key:
        raise LnrcError("A worker has another version of lnrc. Install the same on every node.")

    torch.set_num_threads(shared.resources.threads)
    device, warning = _device(shared.resources)
    trainer = Trainer(training, device)
    checkpoint = ray.get(keeper.checkpoint.remote(job.key))
    if checkpoint is not None and not trainer.resume(checkpoint):
        warning = f"checkpoints/{job.key}.pt is damaged, so its training starts over."
    tune.report({"event": Started(trainer.history, table_object, warning)})

    saved_at = time.monotonic()
    for epoch in trainer.epochs():
        if due := time.monotonic() - saved_at >= shared.resources.checkpoint_seconds:
            ray.get(keeper.save_checkpoint.remote(job.key, trainer.checkpoint()))
            saved_at = time.monotonic()
        tune.report({"event": Trained(epoch, saved=due)})
    ray.get(keeper.save.remote(job.key, trainer.outcome()))


def _device(resources: Resources) -> tuple[torch.device, str | None]:
    # A trial that was given no GPU may still see all of them.
    if not ray.get_gpu_ids():
        return torch.device("cpu"), None
    if torch.cuda.is_available():
        return torch.device("cuda"), None
    problem = "Ray has a GPU that PyTorch cannot use. Install a CUDA build of PyTorch"
    if resources.device == "cuda":
        raise LnrcError(f"{problem}.")
    return torch.device("cpu"), f"{problem}; until then trainings run on the CPU."


def _failure(error: Exception) -> Failed:
    cause = error.cause if isinstance(error, RayTaskError) else error
    text = str(cause).strip().partition("\n")[0]
    reason = text if isinstance(cause, LnrcError) else f"{type(cause).__name__}: {text}"
    if isinstance(error, RayTaskError) and isinstance(cause, OSError):
        return Failed("folder", cause.strerror or text)
    if isinstance(cause, RayError):
        return Failed("lost", reason)
    if isinstance(cause, MemoryError) or "can't allocate memory" in text:
        return Failed("memory", reason)
    # CUDA's libraries do not all raise torch's own error.
    if (
        isinstance(cause, torch.OutOfMemoryError)
        or "out of memory" in text
        or "ALLOC_FAILED" in text
    ):
        return Failed("gpu memory", reason)
    return Failed("error", reason)
