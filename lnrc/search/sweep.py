"""Bringing a folder up to a spec. Ray starts only if something is left to train."""

import logging

from lnrc.search.plan import Plan
from lnrc.search.schedule import Schedule
from lnrc.spec import Resources
from lnrc.store.folder import SweepFolder

_log = logging.getLogger(__name__)


def run_plan(plan: Plan, folder: SweepFolder, resources: Resources, address: str | None) -> None:
    """Train what the folder lacks. The caller must have claimed it."""
    schedule = Schedule(plan, folder)
    if schedule.finished:
        _log.info("Nothing to train.")
    else:
        from lnrc.search.tuner import run_schedule

        run_schedule(schedule, folder, resources, address)
    if not schedule.failed:
        folder.drop_checkpoints()
