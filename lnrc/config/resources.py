"""The `resources` section of a spec."""

from typing import Literal

from pydantic import Field

from lnrc.config.settings import Count, Seconds, Settings

EngineName = Literal["auto", "eager", "static"]


class Resources(Settings):
    """Where runs are trained, and how many at once. None of this is part of a run's key."""

    executor: Literal["ray", "local"] = "ray"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    engine: EngineName = "auto"
    threads: Count = 1
    trials_per_gpu: Count = 4
    max_concurrent: Count | None = None
    checkpoint_seconds: float = Field(5.0, ge=0)
    epoch_timeout: Seconds | None = None
