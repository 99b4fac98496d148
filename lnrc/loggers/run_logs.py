"""A log file for each run, and the counts of running jobs that `lnrc status` reads."""

import time
from collections.abc import Callable

from lnrc.loggers.base import Logger
from lnrc.search.events import Attempt, EpochEnded, Event, Failed, Notice, Outcome, Printed
from lnrc.search.scheduler import Scheduler
from lnrc.store.folder import RunResult, SweepFolder
from lnrc.utils.formatting import format_params

_NOTE_SECONDS = 1


class RunLogs(Logger):
    """Adds each attempt at a run to its log: its settings, epochs, prints, traceback and end."""

    def __init__(self, folder: SweepFolder, scheduler: Scheduler) -> None:
        self._folder, self._scheduler, self._noted = folder, scheduler, 0.0

    def close(self) -> None:
        """Tell `lnrc status` that nothing is running."""
        self._folder.note_running({})

    def on_event(self, attempt: Attempt, event: Event) -> None:
        """Add what a job has reported."""
        match event:
            case EpochEnded(epoch):
                facts = epoch.model_dump(include={"loss", "train_accuracy"})
                facts["dev_accuracy"] = epoch.dev.get("accuracy")
                scores = format_params(facts | epoch.scalars)
                self._write(attempt, f"Epoch {len(attempt.epochs)}: {scores}\n")
            case Printed(text):
                self._write(attempt, text)
            case Notice(text=text):
                self._write(attempt, f"{text}\n")

    def on_end(self, attempt: Attempt, outcome: Outcome) -> None:
        """Say where a run that has finished was computed, or why it failed."""
        match outcome:
            case RunResult(record):
                where = f"the {record.device}, with the {record.engine} engine"
                self._write(attempt, f"Finished in {record.seconds:g} s on {where}.\n")
            case Failed(reason=reason):
                self._write(attempt, f"{reason}\n")

    def on_tick(self, waiting_for: Callable[[], str] | None) -> None:
        """Keep `lnrc status` told of what is running."""
        if time.monotonic() - self._noted >= _NOTE_SECONDS:
            self._noted = time.monotonic()
            self._folder.note_running(self._scheduler.running_by_cell())

    def _write(self, attempt: Attempt, text: str) -> None:
        (path := self._folder.log(attempt.job.key)).parent.mkdir(exist_ok=True)
        with path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(text)
