"""Recording a training step once, and replaying it without Python.

A replay works on the same memory and has every Python value frozen. On a GPU it is a CUDA graph. A
trace has the same two properties on a CPU, where it shows whether a learner is safe to replay.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache

import torch

Work = Callable[[], None]
Recorder = Callable[[Work], Work]
"""Takes a step once, and returns what takes it again."""


def capture(step: Work) -> Work:
    """Record a CUDA graph on the present stream, which must be `own_stream`."""
    graph = torch.cuda.CUDAGraph()
    # A Ray worker has other threads, whose calls to CUDA must not end the capture.
    with torch.cuda.graph(
        graph, stream=torch.cuda.current_stream(), capture_error_mode="thread_local"
    ):
        step()
    graph.replay()
    return graph.replay


def trace(step: Work) -> Work:
    """Record the operators of a step on a CPU, those of its backward pass included."""
    from torch.fx.experimental.proxy_tensor import make_fx

    return torch.no_grad()(make_fx(lambda: step())())


class Replays:
    """Takes a step of a new shape plainly, records the next, and replays all that follow.

    The plain step is the warm-up that a capture needs, so no step has to be undone. Only one run's
    graphs exist at a time: those of a stream share cuBLAS's workspace, and one that is destroyed
    can free it.
    """

    def __init__(self, record: Recorder | None) -> None:
        self._record = record
        self._owner: object = None
        self._replays: dict[Hashable, Work | None] = {}

    def take(self, owner: object, shape: Hashable, step: Work) -> None:
        """Take a step of the run `owner`, whose tensors are kept alive along with its graphs."""
        if owner is not self._owner:
            self._replays, self._owner = {}, owner
        if replay := self._replays.get(shape):
            replay()
        elif self._record and shape in self._replays:
            self._replays[shape] = self._record(step)
        else:
            step()
            self._replays[shape] = None


@contextmanager
def own_stream(device: torch.device) -> Iterator[None]:
    """On a GPU, work on a stream other than the default one, which cannot be captured."""
    if device.type != "cuda":
        yield
        return
    outer, stream = torch.cuda.current_stream(), _stream()
    stream.wait_stream(outer)
    with torch.cuda.stream(stream):
        yield
    outer.wait_stream(stream)


@cache
def _stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()
