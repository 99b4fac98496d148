"""A warning for a run that has fallen silent. A thread gives it, since the driver may hang too."""

import logging
import threading
import time

from lnrc.loggers.events import Event, Logger
from lnrc.search.job import Job
from lnrc.store.folder import SweepFolder
from lnrc.utils.formatting import format_duration

SILENT_SECONDS = 120.0

_log = logging.getLogger(__name__)


class Watchdog(Logger):
    """Names each job that reports nothing for two minutes, once for each such silence."""

    def __init__(self, folder: SweepFolder) -> None:
        self._folder, self._over = folder, threading.Event()
        self._heard: dict[str, tuple[Job, float]] = {}
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        """End the thread."""
        self._over.set()

    def on_assign(self, job: Job) -> None:
        """Start a job's clock."""
        self._heard[job.key] = job, time.monotonic()

    def on_event(self, job: Job, event: Event) -> None:
        """Restart a job's clock."""
        self.on_assign(job)

    def on_end(self, job: Job, record: object) -> None:
        """Stop a job's clock."""
        self._heard.pop(job.key, None)

    def _watch(self) -> None:
        while not self._over.wait(SILENT_SECONDS / 20):
            for job, heard in list(self._heard.values()):
                if time.monotonic() - heard >= SILENT_SECONDS:
                    self._heard.pop(job.key, None)
                    _log.warning(
                        "%s has taken no step for %s, and may hang. resources.epoch_timeout=10m "
                        "would fail such a run, and go on with the others. Its log is %s",
                        job.name,
                        format_duration(SILENT_SECONDS),
                        self._folder.log(job.key),
                    )
