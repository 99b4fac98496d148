"""Train sentence-pair classifiers when many labels are wrong.

The names in `__all__`, here and in `lnrc.plugin`, are the public API. All else is internal.
"""

from lnrc.api.files import benchmark, check
from lnrc.api.machine import doctor
from lnrc.api.models import audit, export, load, predict, train
from lnrc.api.sweeps import dry_run, history, report, results, status, sweep, trials
from lnrc.utils.errors import InputError, LnrcError

__all__ = [
    "InputError",
    "LnrcError",
    "audit",
    "benchmark",
    "check",
    "doctor",
    "dry_run",
    "export",
    "history",
    "load",
    "predict",
    "report",
    "results",
    "status",
    "sweep",
    "train",
    "trials",
]
