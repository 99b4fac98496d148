"""A warning for a run that has fallen silent. A thread gives it, since the driver may hang too."""

import logging
import math
import threading
import time

from lnrc.loggers.base import Logger
from lnrc.search.scheduler import Scheduler
from lnrc.store.folder import SweepFolder
from lnrc.utils.formatting import format_duration

SILENT_SECONDS = 120.0

_log = logging.getLogger(__name__)


class Watchdog(Logger):
    """Names each job that reports nothing for two minutes, once for each such silence."""

    def __init__(self, folder: SweepFolder, scheduler: Scheduler) -> None:
        self._folder, self._running, self._over = folder, scheduler.running, threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        """End the thread."""
        self._over.set()

    def _watch(self) -> None:
        while not self._over.wait(SILENT_SECONDS / 20):
            for attempt in list(self._running.values()):
                if time.monotonic() - attempt.heard_at >= SILENT_SECONDS:
                    attempt.heard_at = math.inf
                    _log.warning(
                        "%s has taken no step for %s, and may hang. resources.epoch_timeout=10m "
                        "would fail such a run, and go on with the others. Its log is %s",
                        attempt.job.name,
                        format_duration(SILENT_SECONDS),
                        self._folder.log(attempt.job.key),
                    )
