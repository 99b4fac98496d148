"""Whether a device may use the static engine. The self-check runs once, and its verdict is kept."""

import os
import shutil
import subprocess
import sys
from functools import partial
from importlib.util import find_spec

import numpy as np
import torch

from lnrc.config.training import Precision
from lnrc.training.hardware import driver_version, has_bfloat16
from lnrc.utils.cache import cached, code_digest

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
    card = [torch.cuda.get_device_name(), driver_version()] if device.type == "cuda" else []
    facts = [*card, precision, str(torch.__version__), sys.version, find_compiler(), code_digest()]
    check = partial(_run_check, device, precision)
    try:
        fault = str(cached("engine", facts, lambda: {"fault": np.array(check())}, afresh)["fault"])
    except _NoVerdictError as error:
        fault = str(error)
    remedy = "`lnrc doctor` runs it again, and another version of PyTorch or the driver may pass."
    return f"Its self-check failed. {fault.rstrip('.')}. {remedy}" if fault else None


def _missing_for_gpu(precision: Precision) -> str | None:
    if not find_compiler():
        return "Compiling for a GPU needs a C compiler. Install gcc, or name one in CC."
    if not find_spec("triton"):
        return "Compiling for a GPU needs Triton. Install PyTorch's CUDA build for Linux."
    if precision == "bfloat16" and not has_bfloat16(torch.device("cuda")):
        return "This card is older than Ampere, and has no bfloat16. Set precision=float32."
    return None


def _run_check(device: torch.device, precision: Precision) -> str:
    """Return how the engines differ, or an empty text. Only these two answers are cached."""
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
