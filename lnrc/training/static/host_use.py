"""Finding what a replayed step leaves to the host. A CUDA graph would freeze it, or fail.

No card is needed. The step runs on PyTorch's `meta` device, whose tensors have shapes and no
values, so any tensor on the CPU stands out and nothing can be read back.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode  # Its documented home.

from lnrc.training.engine import Engine
from lnrc.training.run import Run
from lnrc.training.step import TrainStep

_FROM_HOST_DATA = torch.tensor, torch.as_tensor, torch.asarray, torch.Tensor.new_tensor


def check_step_stays_on_device(run: Run) -> None:
    """Raise RuntimeError, naming the operator, if a run's learner uses the host within a step."""
    learner = run.config.method.learns_as().learner(Engine(torch.device("cpu")).setup(run))
    learner.begin_epoch(0)
    step = TrainStep(learner, run.corpus, run.config, torch.device("meta"))
    batch = step.prepare(np.arange(min(run.config.training.batch_size, len(run.corpus.train))))
    with _RefuseHostData(), _RefuseHostTensors():
        learner(batch).objective.backward()
        learner.end_step()


class _RefuseHostTensors(TorchDispatchMode):
    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        result = operator(*args, **kwargs or {})
        if any(isinstance(each, torch.Tensor) and each.is_cpu for each in (result, *args)):
            raise RuntimeError(f"{operator.overloadpacket.__name__} has a tensor on the CPU")
        return result


class _RefuseHostData(TorchFunctionMode):
    """Refuses a copy of Python's numbers to the device, which no dispatch mode sees."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if function in _FROM_HOST_DATA and not isinstance(args[-1] if args else 0, torch.Tensor):
            raise RuntimeError(f"{function.__name__}() copies data from the host")
        return function(*args, **kwargs or {})
