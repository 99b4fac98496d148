"""Sharing out cores and GPUs among trials."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from lnrc.config.resources import Resources
from lnrc.utils.errors import InputError

# An autoscaler adds nodes only for trials that are waiting, so a cluster gets more than fit.
_CLUSTER_BACKLOG = 64


@dataclass(frozen=True)
class TrialResources:
    """What each trial asks for, and how many may be under way at once."""

    cpus: int
    trials_per_gpu: int | None
    slots: int

    @property
    def demand(self) -> dict[str, float]:
        """The request to Ray."""
        if self.trials_per_gpu is None:
            return {"CPU": self.cpus}
        # Ray counts in ten-thousandths, so a sixth must be rounded down for six to fit.
        return {"CPU": self.cpus, "GPU": math.floor(10_000 / self.trials_per_gpu) / 10_000}


def allocate(resources: Resources, cluster: Mapping[str, float], can_grow: bool) -> TrialResources:
    """Fit the spec's `resources` to the CPUs and GPUs that a machine or a cluster has."""
    cpus, gpus = cluster.get("CPU", 0), cluster.get("GPU", 0)
    if not can_grow and resources.device == "cuda" and not gpus:
        raise InputError("resources.device is cuda, but there is no GPU. Set it to auto or cpu.")
    if not can_grow and resources.threads > cpus:
        raise InputError(f"resources.threads is above the {cpus:g} cores here. Lower it.")
    slots, per_gpu = int(cpus // resources.threads), None
    if resources.device == "cuda" or (resources.device == "auto" and gpus):
        per_gpu = resources.trials_per_gpu
        if gpus > 1:
            # Ray fills one card before the next, so with few cores the last cards would get none.
            at_once = slots if can_grow else min(slots, resources.max_concurrent or slots)
            per_gpu = min(per_gpu, max(1, at_once // int(gpus)))
        slots = min(slots, int(gpus) * per_gpu)
    if can_grow:
        slots += _CLUSTER_BACKLOG
    return TrialResources(resources.threads, per_gpu, min(slots, resources.max_concurrent or slots))


def describe(amounts: Mapping[str, float]) -> str:
    """Format Ray resources for a message."""
    return f"{amounts.get('CPU', 0):g} CPU and {amounts.get('GPU', 0):g} GPU"


class Site(NamedTuple):
    """Where a sweep would run: the CPUs and GPUs there, and a way to reach a worker."""

    hardware: Mapping[str, float]
    on_worker: Callable[[Mapping[str, float], Callable[[], Any]], Any] = lambda demand, work: None
    """Calls a function on a worker that has some resources. Gives None if no such one is free."""
