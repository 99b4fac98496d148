"""How the driver hands a job to a Tune trial that has already started."""

import asyncio
from collections import defaultdict
from typing import Any, cast

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy


def start_beside_driver(kind: type, *arguments: object, **options: int) -> Any:
    """Start an actor that takes no CPU on the driver's node, where it outlives any worker."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    actor: Any = ray.remote(kind)
    return actor.options(num_cpus=0, scheduling_strategy=here, **options).remote(*arguments)


class _Queues:
    def __init__(self) -> None:
        self._queues = defaultdict[str, asyncio.Queue[bytes | None]](asyncio.Queue)

    async def put(self, trial: str, message: bytes | None) -> None:
        self._queues[trial].put_nowait(message)

    async def get(self, trial: str) -> bytes | None:
        return await self._queues[trial].get()


class Mailbox:
    """A queue for each trial. Jobs pass as bytes, so its actor need not import torch."""

    def __init__(self) -> None:
        self.actor = start_beside_driver(_Queues, max_concurrency=100_000)

    def post(self, trial: str, message: bytes | None) -> None:
        """Send a trial a pickled job, or None to end it."""
        self.actor.put.remote(trial, message)

    def wait(self, trial: str) -> bytes | None:
        """Wait for a trial's next message."""
        return cast(bytes | None, ray.get(self.actor.get.remote(trial)))
