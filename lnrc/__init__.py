"""Train sentence-pair classifiers when many labels are wrong.

The names in `__all__` are the public API. Every module below this one is internal.
"""

from lnrc.api import benchmark, check, dry_run, report, status, sweep
from lnrc.errors import InputError, LnrcError

__all__ = ["InputError", "LnrcError", "benchmark", "check", "dry_run", "report", "status", "sweep"]
