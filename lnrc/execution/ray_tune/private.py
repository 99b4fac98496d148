"""Every use of Ray's private API. Each is imported late, so a change there breaks no import."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lnrc.utils.errors import LnrcError


@contextmanager
def single_machine() -> Iterator[None]:
    """Make this process treat Ray as local, so that it asks no DNS server for its own address."""
    try:
        from ray._private import ray_constants

        before = ray_constants.ENABLE_RAY_CLUSTER
    except (ImportError, AttributeError):
        raise LnrcError(
            "This version of Ray cannot be kept off the network. Install the one in "
            "constraints.txt, or set resources.executor=local."
        ) from None
    ray_constants.ENABLE_RAY_CLUSTER = False
    try:
        yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = before


def forget_token() -> None:
    """Make Ray read its authentication token again, as each local Ray has a new one."""
    with suppress(ImportError, AttributeError):
        from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

        AuthenticationTokenLoader.instance().reset_cache()
