"""Looking at the machine."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lnrc.execution.doctor import Diagnosis


def doctor() -> "Diagnosis":
    """Say what this machine has, which engine it will use and how fast, and what is at fault."""
    from lnrc.execution.doctor import diagnose

    return diagnose()
