"""What a Tune trial does: one training, reported an epoch at a time."""

from dataclasses import dataclass
from typing import Any

import ray
import torch
from ray import tune

from lnrc.errors import LnrcError
from lnrc.search.job import Job
from lnrc.training.loop import Trainer
from lnrc.training.training import Training


@dataclass(frozen=True)
class Shared:
    """What all the trials of a sweep are given."""

    corpora: dict[str, "ray.ObjectRef[Any]"]
    keeper: Any
    threads: int


def run_trial(config: dict[str, Job], shared: Shared) -> None:
    """Run a job. An error is reported and not raised, so the worker lives on for the next."""
    try:
        _train(config["job"], shared)
    except Exception as error:
        cause = getattr(error, "cause", error)
        prefix = "" if isinstance(cause, LnrcError) else f"{type(cause).__name__}: "
        tune.report({"failure": f"{prefix}{cause}"})


def _train(job: Job, shared: Shared) -> None:
    table, table_object = None, None
    if job.warm_up:
        reference = ray.get(shared.keeper.loss_table.remote(job.warm_up))
        table, table_object = ray.get(reference), reference.hex()
    corpus = ray.get(shared.corpora[job.corpus])
    training = Training(corpus, job.conditions, job.method, job.seed, table)
    if training.key != job.key:
        raise LnrcError("A worker has another version of lnrc. Install the same on every node.")
    tune.report({"started": True, "loss_table_object": table_object})

    torch.set_num_threads(shared.threads)
    # A trial that was given no GPU may still see all of them.
    trainer = Trainer(training, torch.device("cuda" if ray.get_gpu_ids() else "cpu"))
    for epoch in trainer.epochs():
        tune.report({"epoch": epoch.model_dump_json()})
    ray.get(shared.keeper.save.remote(job.key, trainer.outcome()))
