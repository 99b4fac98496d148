"""Whether a device may use the static engine. The self-check runs once, and its verdict is kept."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import torch
from filelock import FileLock

from lnrc.config.training import Precision
from lnrc.training.hardware import driver_version, has_bfloat16
from lnrc.utils import atomic
from lnrc.utils.cache import cache_folder
from lnrc.utils.digests import digest, digest_file

_CHECK_SECONDS = 900


class _NoVerdictError(Exception):
    """The check ended without comparing the engines, as it does on a card that is full."""


def find_compiler() -> str | None:
    """Locate the C compiler that Triton would use."""
    names = [os.environ["CC"]] if "CC" in os.environ else ["gcc", "clang"]
    return next(filter(None, map(shutil.which, names)), None)


def static_fault(device: torch.device, precision: Precision, afresh: bool = False) -> str | None:
    """Say why replayed steps cannot be trusted here, with the remedy. Returns None if they can."""
    if device.type == "cuda" and (missing := _missing_for_gpu(precision)):
        return missing
    try:
        fault = _verdict(device, precision, afresh)
    except _NoVerdictError as error:
        fault = str(error)
    remedy = "`lnrc doctor` runs it again, and another version of PyTorch or the driver may pass."
    return f"Its self-check failed. {fault.rstrip('.')}. {remedy}" if fault else None


def _verdict(device: torch.device, precision: Precision, afresh: bool) -> str:
    """Return how the engines differ, or an empty text. Only these two answers are cached."""
    path = cache_folder() / "engine" / f"{digest(_facts(device, precision))}.txt"
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        # The workers of a node start together, and all but one wait for its verdict.
        with FileLock(path.with_suffix(".lock")):
            if afresh or not path.exists():
                path.unlink(missing_ok=True)
                atomic.write(path, _run_check(device, precision))
            return path.read_text(encoding="utf-8")
    return _run_check(device, precision)


def _missing_for_gpu(precision: Precision) -> str | None:
    if not find_compiler():
        return "Compiling for a GPU needs a C compiler. Install gcc, or name one in CC."
    if not find_spec("triton"):
        return "Compiling for a GPU needs Triton. Install PyTorch's CUDA build for Linux."
    if precision == "bfloat16" and not has_bfloat16(torch.device("cuda")):
        return "This card is older than Ampere, and has no bfloat16. Set precision=float32."
    return None


def _facts(device: torch.device, precision: Precision) -> list[object]:
    """List all that a verdict depends on: the card, the versions, and the code that is checked."""
    card = [torch.cuda.get_device_name(), driver_version()] if device.type == "cuda" else []
    root = Path(__file__).parents[2]
    sources = [sorted((root / name).rglob("*.py")) for name in ("methods", "models", "training")]
    code = [digest_file(path) for paths in sources for path in paths]
    return [*card, precision, str(torch.__version__), sys.version, find_compiler(), code]


def _run_check(device: torch.device, precision: Precision) -> str:
    command = [sys.executable, "-m", "lnrc.training.static.check", device.type, precision]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=_CHECK_SECONDS)
    except subprocess.TimeoutExpired:
        raise _NoVerdictError(f"It did not end in {_CHECK_SECONDS // 60} minutes.") from None
    if not done.stdout or done.returncode not in (0, 1):
        raise _NoVerdictError(f"It crashed with status {done.returncode}.")
    if done.returncode:
        raise _NoVerdictError(done.stdout.splitlines()[-1])
    return done.stdout.splitlines()[-1]
