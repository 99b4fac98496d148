"""The actor through which workers reach the sweep folder, so they need no shared filesystem.

It runs on the driver's node and takes no CPU. What it puts in the object store outlives any worker.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np
import ray
from numpy.typing import NDArray
from ray.exceptions import RayError, RayTaskError

from lnrc.execution.ray_tune.mailbox import start_beside_driver
from lnrc.loggers.events import Failed, JobError
from lnrc.store.folder import RunResult, SweepFolder
from lnrc.store.records import PausedRun
from lnrc.utils.arrays import Arrays
from lnrc.utils.errors import explain


class StorageActor(SweepFolder):
    """A sweep folder that also shares loss tables and label models through Ray's object store."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._shared: dict[str, ray.ObjectRef[Any]] = {}

    def shared_loss_table(self, key: str) -> "ray.ObjectRef[Any]":
        """Return a reference to a warm-up's table, which enters the object store once."""
        return self._share(key, self.loss_table)

    def shared_prior(self, key: str) -> "ray.ObjectRef[Any]":
        """Return a reference to a label model's view of dev, which enters the store once."""
        return self._share(key, self.prior)

    def _share(self, key: str, read: Callable[[str], object]) -> "ray.ObjectRef[Any]":
        if key not in self._shared:
            self._shared[key] = ray.put(read(key))
        return self._shared[key]


class RemoteStorage:
    """Starts the actor beside the driver, and gives workers the methods of the folder."""

    def __init__(self, folder: SweepFolder) -> None:
        self.actor = start_beside_driver(
            StorageActor, folder.root, max_restarts=-1, max_task_retries=3
        )

    def loss_table(self, key: str) -> NDArray[np.float32]:
        """Read a warm-up's table from the object store, without a copy."""
        return np.asarray(_get(_get(self.actor.shared_loss_table.remote(key))))

    def prior(self, key: str) -> Arrays:
        """Read a label model's view of the dev pairs from the object store."""
        return cast(Arrays, _get(_get(self.actor.shared_prior.remote(key))))

    def save_prior(self, key: str, arrays: Arrays) -> None:
        """Store a label model's view of the dev pairs."""
        _get(self.actor.save_prior.remote(key, arrays))

    def checkpoint(self, key: str) -> bytes | None:
        """Fetch a run's checkpoint, if it has one."""
        return cast(bytes | None, _get(self.actor.checkpoint.remote(key)))

    def save_checkpoint(self, key: str, state: bytes) -> None:
        """Replace a run's checkpoint."""
        _get(self.actor.save_checkpoint.remote(key, state))

    def pause_run(self, key: str, run: PausedRun, checkpoint: bytes) -> None:
        """Store a run that has reached a rung."""
        _get(self.actor.pause_run.remote(key, run, checkpoint))

    def save_run(self, key: str, result: RunResult) -> None:
        """Store a finished run."""
        _get(self.actor.save_run.remote(key, result))


def _get(reference: Any) -> Any:
    """Wait for a call, and raise its error as the folder raised it."""
    try:
        return ray.get(reference)
    except RayTaskError as error:
        raise error.cause from None
    except RayError as error:
        raise JobError(Failed("lost", explain(error))) from error
