"""Starting or joining Ray. A Ray that lnrc starts listens on loopback and contacts nothing else.

Left alone, Ray asks a public DNS server for the way out to learn its own address, and asks the
cloud metadata addresses where it runs, even with usage statistics off.
"""

import logging
import os
import secrets
import signal
import site
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import ray

from lnrc.execution.ray_tune import private
from lnrc.training.hardware import usable_cores
from lnrc.utils.errors import InputError

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
# Ray adds about 70 characters to make a socket's path, which may have 103 on macOS.
_LONGEST_TEMPORARY_FOLDER = 18
# The variable that `Path.home` reads.
_HOME = "USERPROFILE" if os.name == "nt" else "HOME"


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    """Set some environment variables for a while, and leave alone any that Ray sets meanwhile."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Join `address`, or use the Ray that the caller has started, or start one on this machine."""
    if ray.is_initialized():
        yield
        return
    with environment(_QUIET), private.without_dumps(), _keeping_sigterm(), ExitStack() as stack:
        try:
            if address:
                _join(address)
            else:
                _start(stack)
            yield
        finally:
            ray.shutdown()


def _join(address: str) -> None:
    if "://" in address:
        raise InputError(
            f"--address {address}: a sweep runs on a node of its cluster. Give HOST:PORT or "
            "`auto` there, or send the command with `ray job submit`."
        )
    try:
        _init(address)
    except (ConnectionError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"Cannot join Ray at {address}: {cause} Leave out --address to run on this machine."
        ) from None


def _start(until_shutdown: ExitStack) -> None:
    parent = tempfile.gettempdir()
    if os.name == "posix" and len(parent) > _LONGEST_TEMPORARY_FOLDER:
        parent = "/tmp"  # POSIX promises it, and elsewhere Ray has no socket files.
    folder = tempfile.TemporaryDirectory(prefix="lnrc", dir=parent, ignore_cleanup_errors=True)
    home = until_shutdown.enter_context(folder)
    settings = {
        # The daemons read this variable, but this process has done so already, on import.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        # Ray would keep its token in the daemons' home, where the workers do not look.
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        # A driver whose parent is process 1, as in a container, takes a dead raylet for that parent
        # and exits without a word, unless it is given another process to watch.
        "RAY_RAYLET_PID": str(os.getpid()),
    }
    until_shutdown.enter_context(environment(settings))
    until_shutdown.enter_context(private.single_machine())
    # A cluster configuration in the daemons' home is what stops the metadata requests.
    Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
    workers = {"env_vars": {_HOME: str(Path.home())}}
    with environment({_HOME: home, "PYTHONUSERBASE": site.getuserbase()}):
        cores = usable_cores()
        _init("local", num_cpus=cores, include_dashboard=False, runtime_env=workers, _temp_dir=home)


def _init(address: str, **options: Any) -> None:
    private.forget_token()
    with _keeping_sigterm(), warnings.catch_warnings(action="ignore", category=FutureWarning):
        ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False, **options)


@contextmanager
def _keeping_sigterm() -> Iterator[None]:
    """Put SIGTERM's handler back. Ray replaces it, both as it starts and as it shuts down."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
