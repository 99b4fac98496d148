"""Devices, threads, precision and memory."""

import ctypes
import logging
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from joblib import cpu_count

from lnrc.utils.errors import InputError, explain, unknown

# For each major version of CUDA.
_OLDEST_DRIVERS = {"11": 450, "12": 525, "13": 580}
_AMPERE = 8, 0
# After one of these, CUDA fails every later call of the process.
_FATAL = re.compile(
    "device-side assert|illegal (memory access|address|instruction)|misaligned address|"
    "unspecified launch failure|uncorrectable ECC"
)


def choose_device(name: str) -> torch.device:
    """Return the device called `cpu` or `cuda`. `auto` takes a GPU if there is one."""
    if name not in (known := ("auto", "cpu", "cuda")):
        raise InputError(unknown("device", name, known))
    if name == "cpu" or not (cause := why_no_gpu()):
        return torch.device("cpu" if name == "cpu" else "cuda")
    if name == "cuda":
        raise InputError(f"PyTorch finds no GPU. {cause} Or leave the device at auto.")
    if torch.cuda.is_available():
        logging.getLogger(__name__).warning("The CPU is used in place of the GPU. %s", cause)
    return torch.device("cpu")


def why_no_gpu() -> str | None:
    """Name what keeps PyTorch from a GPU, and the remedy. Returns None if it can use one."""
    if torch.cuda.is_available():
        return _why_no_kernel_runs()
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


def _why_no_kernel_runs() -> str | None:
    """Launch one kernel. PyTorch calls a card available even if its build has none for it."""
    try:
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        if is_out_of_gpu_memory(error):
            return None
        if "no kernel image" not in str(error):
            return f"The card runs no kernel. {explain(error)}"
        capability = torch.cuda.get_device_capability()
        build = "CUDA 12.6 (cu126)" if capability < (7, 5) else "the latest CUDA"
        return (
            f"This build of PyTorch has no kernel for the {torch.cuda.get_device_name()} "
            f"(sm_{capability[0]}{capability[1]}). Install PyTorch's wheel for {build}."
        )
    return None


def has_killed_gpu(error: BaseException) -> bool:
    """Whether an error has left this process unable to use its GPU again."""
    return bool(_FATAL.search(str(error)) or (torch.cuda.is_initialized() and why_no_gpu()))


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


def usable_cores() -> int:
    """Count the cores that this process may use, under any container, `taskset` or Slurm job."""
    granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE")
    return int(min(cpu_count(), int(granted or sys.maxsize)))


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Set PyTorch's number of threads for a while."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def release_free_memory() -> None:
    """Return freed pages to the system. glibc keeps them, and a worker would double in size."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def has_bfloat16(device: torch.device) -> bool:
    """Whether a device computes in bfloat16 itself. Where that is emulated, it is slower."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability() >= _AMPERE
    flags = torch.cpu.get_capabilities()
    return any(flags.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
