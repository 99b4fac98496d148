"""Choosing a run's engine, and falling back to the eager one when the static one cannot serve."""

import gc
import logging
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import torch

from lnrc.config.resources import EngineName
from lnrc.training.engine import Engine
from lnrc.training.hardware import has_killed_gpu, is_out_of_gpu_memory
from lnrc.training.optimisers import REPLAYABLE
from lnrc.training.run import RunConfig
from lnrc.training.static.engine import StaticEngine
from lnrc.training.static.replay import capture
from lnrc.training.static.verdict import static_fault
from lnrc.utils.errors import LnrcError, explain

T = TypeVar("T")
Say = Callable[[int, str], None]
"""Tells the user something, at a level of `logging`."""

_FIRST_USE = (
    "On a new machine the static engine first checks itself and compiles, for a minute or more."
)

_log = logging.getLogger(__name__)
_failed: set[object] = set()
"""What the static engine has failed on in this process, and is not given again."""
_static_fault = cache(static_fault)


def with_engine(
    work: Callable[[Engine], T],
    asked: EngineName,
    config: RunConfig,
    device: torch.device,
    say: Say = _log.log,
) -> T:
    """Do some work on the engine that suits a run. If the static one fails, do it again eagerly."""
    engine = choose_engine(asked, config, device, say)
    try:
        return work(engine)
    except (RuntimeError, LnrcError) as error:
        # PyTorch's compiler and CUDA's graphs raise the first, and a frozen value the second.
        is_of_card = is_out_of_gpu_memory(error) or has_killed_gpu(error)
        if not isinstance(engine, StaticEngine) or is_of_card:
            raise
        cause = explain(error)
    result = work(Engine(device))
    # Only now is it known that the engine was at fault, and not the run.
    _failed.add(_kind(config))
    say(logging.WARNING, f"The static engine failed, so the eager one took over. {cause}")
    return result


def choose_engine(
    asked: EngineName, config: RunConfig, device: torch.device, say: Say = _log.log
) -> Engine:
    """Return the static engine if it is wanted, can run `config`, and has passed its check."""
    on_gpu = device.type == "cuda"
    wanted = asked == "static" or (asked == "auto" and on_gpu)
    if not wanted or not config.method.networks or _kind(config) in _failed:
        return Engine(device)
    if reason := _unsuited(config):
        say(logging.INFO, f"{reason}, so it runs on the eager engine.")
        return Engine(device)
    if on_gpu:
        say(logging.INFO, _FIRST_USE)
    if on_gpu and (fault := _static_fault(device, config.training.precision)):
        say(logging.WARNING, f"The eager engine is used in place of the static one. {fault}")
        return Engine(device)
    return static_engine(device)


def _unsuited(config: RunConfig) -> str | None:
    if not config.model.has_fixed_shapes:
        return f"The model {config.model.label} has no form in fixed shapes"
    if not config.method.may_be_replayed():
        return f"The method {config.method.name} does not say that it is replayable"
    if config.training.optimiser not in REPLAYABLE:
        return f"The optimiser {config.training.optimiser} cannot be replayed"
    return None


def _kind(config: RunConfig) -> object:
    return type(config.method), config.model.recipe().get("hidden"), config.training.precision


@cache
def static_engine(device: torch.device) -> StaticEngine:
    """Return this process's one static engine, which keeps data on the device between runs."""
    if device.type != "cuda":
        return StaticEngine(device)
    return StaticEngine(device, capture, compiled=True)


def release_gpu_memory(device: torch.device, even_data: bool) -> None:
    """Give back what the last run held, which PyTorch would keep from the card's other workers."""
    static_engine(device).release(even_data)
    if torch.cuda.is_initialized():
        gc.collect()
    torch.cuda.empty_cache()
