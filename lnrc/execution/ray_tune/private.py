"""Every use of Ray's private API. Each is imported late, so a change there breaks no import."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

from lnrc.utils.errors import LnrcError

_TAIL_BYTES = 100_000


def single_machine() -> AbstractContextManager[object]:
    """Make this process treat Ray as local, so that it asks no DNS server for its own address."""
    with suppress(ImportError):
        from ray._private import ray_constants

        if hasattr(ray_constants, "ENABLE_RAY_CLUSTER"):
            return patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False)
    raise LnrcError(
        "This version of Ray cannot be kept off the network. Install the one in "
        "constraints.txt, or set resources.executor=local."
    )


def forget_token() -> None:
    """Make Ray read its authentication token again, as each local Ray has a new one."""
    with suppress(ImportError, AttributeError):
        from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

        AuthenticationTokenLoader.instance().reset_cache()


def without_dumps() -> AbstractContextManager[object]:
    """Keep Ray from printing its daemons' logs when one of them dies."""
    return patch("ray._private.worker._worker_logs_enabled", False, create=True)


@contextmanager
def cleaning_up_after_tune() -> Iterator[None]:
    """End the workers of an experiment that crashes. Tune would leave them, and their resources."""
    managers: list[Any] = []
    with ExitStack() as stack:
        with suppress(ImportError, AttributeError):
            from ray.air.execution._internal.actor_manager import RayActorManager

            def noting(*arguments: Any, **options: Any) -> Any:
                managers.append(RayActorManager(*arguments, **options))
                return managers[-1]

            stack.enter_context(patch("ray.tune.execution.tune_controller.RayActorManager", noting))
        try:
            yield
        finally:
            for manager in managers:
                with suppress(Exception):
                    manager.cleanup()


def dead_daemon() -> str | None:
    """Name a daemon that this process has started, that Ray cannot do without, and that is dead."""
    with suppress(ImportError, AttributeError):
        from ray._private import worker

        dead = {name for name, _ in worker._global_node.dead_processes()}  # type: ignore[attr-defined]
        return next((name for name in ("raylet", "gcs_server") if name in dead), None)
    return None


def autoscaler_crash() -> str | None:
    """Return the last line of the error that the autoscaler has died of, if it has."""
    with suppress(ImportError, AttributeError):
        from ray._private.ray_constants import DEBUG_AUTOSCALING_ERROR
        from ray.experimental.internal_kv import _internal_kv_get

        if crash := _internal_kv_get(DEBUG_AUTOSCALING_ERROR):
            return str(crash.decode().strip().splitlines()[-1])
    return None


def autoscaler_log() -> str:
    """Return the end of the autoscaler's log, which is empty on any node but the head."""
    with suppress(ImportError, AttributeError, OSError):
        from ray._private import worker

        path = Path(worker._global_node.get_logs_dir_path(), "monitor.log")  # type: ignore[attr-defined]
        with path.open("rb") as log:
            log.seek(max(0, path.stat().st_size - _TAIL_BYTES))
            return log.read().decode(errors="replace")
    return ""
