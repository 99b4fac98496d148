"""Devices, threads, precision and memory."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from lnrc.config.training import Precision
from lnrc.utils.errors import InputError, unknown


def choose_device(name: str) -> torch.device:
    """Return the device called `cpu` or `cuda`. `auto` takes a GPU if there is one."""
    if name not in (known := ("auto", "cpu", "cuda")):
        raise InputError(unknown("device", name, known))
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no GPU. Leave out --device, or install a CUDA build.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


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
