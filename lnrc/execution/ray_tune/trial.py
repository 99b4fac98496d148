"""What a Ray Tune trial does on its worker: train one job, and pass each report to the driver."""

from dataclasses import dataclass
from typing import Any

import ray
import torch
from ray import tune
from ray.exceptions import RayError

from lnrc.config.resources import Resources
from lnrc.execution.ray_tune.storage_actor import RemoteStorage
from lnrc.execution.worker import Failed, train_job
from lnrc.search.job import Job
from lnrc.utils.errors import LnrcError, explain


@dataclass(frozen=True)
class Shared:
    """What all the trials of a sweep are given."""

    corpora: dict[str, "ray.ObjectRef[Any]"]
    storage: RemoteStorage
    resources: Resources


def run_trial(config: dict[str, Job], shared: Shared) -> None:
    """Run a job. An error is reported and not raised, so the worker lives on for the next."""
    job, storage = config["job"], shared.storage
    try:
        device, warning = _device(shared.resources)
        corpus = ray.get(shared.corpora[job.corpus])
        for event in train_job(job, corpus, storage, device, shared.resources):
            tune.report({"event": event, "warning": warning, "table": storage.table_object})
    except RayError as error:
        tune.report({"event": Failed("lost", explain(error))})
    except Exception as error:
        tune.report({"event": Failed.of(error)})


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
