"""Devices, threads, precision and memory."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from lnrc.errors import InputError, unknown
from lnrc.spec import Precision


def choose_device(name: str) -> torch.device:
    """Take a GPU if one is asked for or, with `auto`, if there is one."""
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
    """Run a forward pass in a precision. Weights, losses and the optimiser stay in float32."""
    return nullcontext() if precision == "float32" else torch.autocast(device.type, torch.bfloat16)


def release_free_memory() -> None:
    """Hand freed pages back. glibc keeps them, so a worker would double in size within an hour."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
