"""Devices, threads, precision and memory."""

import ctypes
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from lnrc.config.training import Precision
from lnrc.utils.errors import InputError, unknown

# For each major version of CUDA.
_OLDEST_DRIVERS = {"11": 450, "12": 525, "13": 580}


def choose_device(name: str) -> torch.device:
    """Return the device called `cpu` or `cuda`. `auto` takes a GPU if there is one."""
    if name not in (known := ("auto", "cpu", "cuda")):
        raise InputError(unknown("device", name, known))
    if name == "cuda" and (cause := why_no_gpu()):
        raise InputError(f"PyTorch finds no GPU. {cause} Or leave the device at auto.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def why_no_gpu() -> str | None:
    """Name what keeps PyTorch from a GPU, and the remedy. Returns None if it can use one."""
    if torch.cuda.is_available():
        return None
    if torch.version.cuda is None:
        return "This build of PyTorch has no CUDA. Install one that has."
    if (driver := driver_version()) is None:
        return "No NVIDIA driver answers. Install one, and check it with nvidia-smi."
    needed = _OLDEST_DRIVERS.get(torch.version.cuda.partition(".")[0], 0)
    if int(driver.partition(".")[0]) < needed:
        return (
            f"This build of PyTorch is for CUDA {torch.version.cuda}, which needs driver {needed} "
            f"or later, and the driver is {driver}. Upgrade it, or use a build for an older CUDA."
        )
    return f"The driver, {driver}, shows it none. Check CUDA_VISIBLE_DEVICES and nvidia-smi."


def is_out_of_gpu_memory(error: BaseException) -> bool:
    """Recognise the error, which CUDA's libraries do not all raise as PyTorch's own."""
    said = re.search("out of memory|ALLOC_FAIL", str(error))
    return isinstance(error, torch.OutOfMemoryError) or bool(said)


def driver_version() -> str | None:
    """Ask nvidia-smi for the version of NVIDIA's driver."""
    query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(r"\d+(\.\d+)+", answer.stdout)
    return found[0] if found else None


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Set PyTorch's number of threads for a while."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def computing_in(precision: Precision, device: torch.device) -> AbstractContextManager[object]:
    """Return the autocast context for a precision. Weights and losses stay in float32."""
    return nullcontext() if precision == "float32" else torch.autocast(device.type, torch.bfloat16)


def release_free_memory() -> None:
    """Return freed pages to the system. glibc keeps them, and a worker would double in size."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
