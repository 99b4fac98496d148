"""The actor through which workers reach the sweep folder, so they need no shared filesystem.

It runs on the driver's node and takes no CPU. What it puts in the object store outlives any worker.
"""

from typing import Any

import ray
from ray.actor import ActorHandle
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from lnrc.store.folder import Outcome, SweepFolder


class Keeper:
    """Saves what trainings leave, and shares their loss tables."""

    def __init__(self, folder: SweepFolder) -> None:
        self._folder = folder
        self._tables: dict[str, ray.ObjectRef[Any]] = {}

    def save(self, key: str, outcome: Outcome) -> None:
        """Keep a finished training, once, though the call may be retried."""
        if self._folder.training(key) is None:
            self._folder.save_training(key, outcome)

    def save_checkpoint(self, key: str, state: bytes) -> None:
        """Keep a training's state after an epoch."""
        self._folder.save_checkpoint(key, state)

    def checkpoint(self, key: str) -> bytes | None:
        """Give the state from which a training can carry on."""
        return self._folder.checkpoint(key)

    def loss_table(self, key: str) -> "ray.ObjectRef[Any]":
        """Refer to a warm-up's table, which enters the object store once."""
        if key not in self._tables:
            self._tables[key] = ray.put(self._folder.loss_table(key))
        return self._tables[key]


def start_keeper(folder: SweepFolder) -> "ActorHandle[Any]":
    """Start the keeper beside the driver."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    actor: Any = ray.remote(Keeper)
    options = {"num_cpus": 0, "max_restarts": -1, "max_task_retries": 3}
    handle: ActorHandle[Any] = actor.options(scheduling_strategy=here, **options).remote(folder)
    return handle
