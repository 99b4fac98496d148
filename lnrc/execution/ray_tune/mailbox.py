"""How the driver hands a job to a lease: a Tune trial that holds a worker, and has no job yet."""

import asyncio
from collections import defaultdict
from typing import Any, NamedTuple

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy


class Parcel(NamedTuple):
    """A job and its inputs. The job is pickled, so that the mailbox need not import torch."""

    job: bytes
    corpus: "ray.ObjectRef[Any]"
    margins: "ray.ObjectRef[Any] | None"
    checkpoint: bytes | None


class Mailbox:
    """An actor with a queue for each lease."""

    def __init__(self) -> None:
        self._queues = defaultdict[str, asyncio.Queue[Parcel | None]](asyncio.Queue)

    async def post(self, lease: str, parcel: Parcel | None) -> None:
        """Send a lease a job, or None to end it."""
        self._queues[lease].put_nowait(parcel)

    async def wait(self, lease: str) -> Parcel | None:
        """Wait for what a lease is sent next."""
        return await self._queues[lease].get()


def start_mailbox() -> Any:
    """Start the actor. It takes no CPU, and is on the driver's node, to outlive any worker."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    actor: Any = ray.remote(Mailbox)
    return actor.options(num_cpus=0, scheduling_strategy=here, max_concurrency=100_000).remote()
