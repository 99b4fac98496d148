"""Train sentence-pair classifiers when many labels are wrong.

The names in `__all__`, here and in `lnrc.plugin`, are the public API. All else is internal. A
function's module is imported on its first use, so reading a result never waits for PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from lnrc.utils.errors import InputError, LnrcError

_MODULES = {
    "api.results": ["history", "merge", "report", "results", "status", "trials"],
    "api.sweeps": ["dry_run", "sweep"],
    "auditing.audit": ["audit"],
    "inference.predict": ["load", "match", "predict"],
    "loading.inspection": ["check"],
    "profiling.benchmark": ["benchmark"],
    "profiling.doctor": ["doctor"],
    "shipping.export": ["export"],
    "shipping.from_pairs": ["train"],
    "shipping.rethreshold": ["threshold"],
}
__all__ = [
    "InputError", "LnrcError", "audit", "benchmark", "check", "doctor", "dry_run", "export",
    "history", "load", "match", "merge", "predict", "report", "results", "status", "sweep",
    "threshold", "train", "trials",
]  # fmt: skip

if TYPE_CHECKING:
    from lnrc.api.results import history, merge, report, results, status, trials
    from lnrc.api.sweeps import dry_run, sweep
    from lnrc.auditing.audit import audit
    from lnrc.inference.predict import load, match, predict
    from lnrc.loading.inspection import check
    from lnrc.profiling.benchmark import benchmark
    from lnrc.profiling.doctor import doctor
    from lnrc.shipping.export import export
    from lnrc.shipping.from_pairs import train
    from lnrc.shipping.rethreshold import threshold


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"lnrc.{module}"), name)
    raise AttributeError(f"module 'lnrc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
