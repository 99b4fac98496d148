"""Threads and precision."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from lnrc.spec import Precision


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
