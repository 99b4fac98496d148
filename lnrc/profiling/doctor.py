"""`lnrc doctor`: what this machine will do with a sweep, and how to mend what holds it back."""

import shutil
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec

import torch

from lnrc.execution.timing import Probe, probe
from lnrc.loading.datasets import synthetic_corpus
from lnrc.methods import Standard
from lnrc.models import RE2
from lnrc.training.engine import Engine
from lnrc.training.engine_choice import static_engine
from lnrc.training.hardware import (
    choose_device,
    driver_version,
    has_bfloat16,
    usable_cores,
    why_no_gpu,
)
from lnrc.training.run import RunConfig
from lnrc.training.static.verdict import find_compiler, static_fault
from lnrc.utils.errors import explain

_PAIRS, _VECTOR_SIZE = 4000, 300


@dataclass(frozen=True)
class Diagnosis:
    """The machine's parts, of which one that is absent is None, and its speed on RE2."""

    cores: int
    cards: list[str]
    driver: str | None
    pytorch: str
    cuda: str | None
    """The version of CUDA that PyTorch was built for."""
    compiler: str | None
    ray: str | None
    device: str
    check_passed: bool
    """Whether the static engine's replayed steps equal eager ones on `device`."""
    engine: str
    """The one that `auto` takes."""
    pairs_per_second: dict[str, float]
    """For each engine that works, with one thread, on generated pairs."""
    bfloat16_speedup: float | None
    """How many times as fast the eager engine trains in bfloat16, on a CPU that has it."""
    faults: list[str]
    """Each with its remedy."""


def doctor() -> Diagnosis:
    """Look at the machine, run the static engine's self-check afresh, and time both engines."""
    device, driver, faults = choose_device("auto"), driver_version(), []
    ray = version("ray") if find_spec("ray") else None
    if (driver or shutil.which("nvidia-smi")) and (cause := why_no_gpu()):
        faults.append(f"PyTorch cannot use the GPU. {cause}")
    if ray is None:
        faults.append("Ray is not installed. Install lnrc again, or set resources.executor=local.")
    if fault := static_fault(device, "float32", afresh=True):
        faults.append(f"The static engine cannot be used. {fault}")
    if has_bfloat16(device) and (rounded := static_fault(device, "bfloat16", afresh=True)):
        faults += [] if fault else [f"The static engine cannot be used in bfloat16. {rounded}"]
    rates, speedup = {}, None
    for engine in [Engine(device), *([] if fault else [static_engine(device)])]:
        try:
            timed = _time_steps(engine)
            rates[engine.name] = 1 / timed.train_seconds
            if timed.in_bfloat16:
                speedup = timed.train_seconds / timed.in_bfloat16.train_seconds
        except Exception as error:
            remedy = "Another version of PyTorch or the driver may work."
            faults.append(f"The {engine.name} engine fails. {explain(error)} {remedy}")
    on_gpu = device.type == "cuda"
    return Diagnosis(
        cores=usable_cores(),
        cards=[torch.cuda.get_device_name(i) for i in range(on_gpu and torch.cuda.device_count())],
        driver=driver,
        pytorch=str(torch.__version__),
        cuda=torch.version.cuda,
        compiler=find_compiler(),
        ray=ray,
        device=device.type,
        check_passed=not fault,
        engine="static" if on_gpu and "static" in rates else "eager",
        pairs_per_second=rates,
        bfloat16_speedup=speedup,
        faults=faults,
    )


def _time_steps(engine: Engine) -> Probe:
    return probe(synthetic_corpus(_PAIRS, _VECTOR_SIZE), RunConfig(Standard(), RE2()), 1, engine)
