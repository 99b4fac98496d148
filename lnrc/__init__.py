"""Train sentence-pair classifiers when many labels are wrong.

The names in `__all__`, here and in `lnrc.plugin`, are the public API. All else is internal. A
function's module is imported on its first use, so reading a result never waits for PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from lnrc.utils.errors import InputError, LnrcError

_MODULES = {
    "files": ["check"],
    "machine": ["benchmark", "doctor"],
    "models": ["audit", "export", "threshold", "train"],
    "predictions": ["load", "match", "predict"],
    "results": ["history", "merge", "report", "results", "status", "trials"],
    "sweeps": ["dry_run", "sweep"],
}
__all__ = [
    "InputError", "LnrcError", "audit", "benchmark", "check", "doctor", "dry_run", "export",
    "history", "load", "match", "merge", "predict", "report", "results", "status", "sweep",
    "threshold", "train", "trials",
]  # fmt: skip

if TYPE_CHECKING:
    from lnrc.api.files import check
    from lnrc.api.machine import benchmark
    from lnrc.api.models import audit, export, threshold, train
    from lnrc.api.predictions import load, match, predict
    from lnrc.api.results import history, merge, report, results, status, trials
    from lnrc.api.sweeps import dry_run, sweep
    from lnrc.cli.commands import doctor


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"lnrc.api.{module}"), name)
    raise AttributeError(f"module 'lnrc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
