"""Training whatever a folder lacks, on the executor that `resources` names."""

import logging
import math
import signal
import tempfile
import threading
from contextlib import ExitStack, closing

import torch

from lnrc.config.resources import Resources
from lnrc.config.settings import Params
from lnrc.config.spec import Spec
from lnrc.execution.dispatcher import Dispatcher
from lnrc.execution.local import run_locally
from lnrc.loggers.progress import ProgressDisplay
from lnrc.loggers.run_logs import RunLogs
from lnrc.loggers.tensorboard import TensorBoardLogger
from lnrc.loggers.trackers import TrackerLogger
from lnrc.loggers.watchdog import Watchdog
from lnrc.search.plan import Cell, Plan
from lnrc.search.scheduler import Scheduler
from lnrc.store.folder import SweepFolder
from lnrc.store.records import RunRecord
from lnrc.utils.errors import InputError, LnrcError

_log = logging.getLogger(__name__)


def run_plan(plan: Plan, folder: SweepFolder, spec: Spec, address: str | None) -> None:
    """Bring a sweep folder up to a plan. The caller must have claimed it."""
    scheduler = Scheduler(plan.cells, folder)
    with ExitStack() as stack:
        loggers = [
            ProgressDisplay(scheduler, plan.manifest.places),
            RunLogs(folder, scheduler),
            TensorBoardLogger(folder, scheduler),
            Watchdog(folder, scheduler),
            *(TrackerLogger(name, folder, scheduler, spec.title) for name in spec.loggers),
        ]
        _treat_sigterm_as_interrupt(until=stack)
        for logger in loggers:
            stack.callback(logger.close)
        dispatcher = Dispatcher(scheduler, folder, loggers)
        if scheduler.finished:
            _log.info("Nothing to train.")
        elif spec.resources.executor == "ray":
            from lnrc.execution.ray_tune.executor import run_on_ray

            run_on_ray(dispatcher, spec.resources, address)
        elif address:
            raise InputError("--address needs Ray. Leave it out, or set resources.executor=ray.")
        else:
            run_locally(dispatcher, spec.resources)
    if not scheduler.failed:
        folder.drop_checkpoints()


def run_cell(cell: Cell, resources: Resources) -> tuple[Params, RunRecord, bytes]:
    """Search one cell in this process. Returns its winner's parameters, record and weights."""
    resources = resources.model_copy(
        update={"threads": torch.get_num_threads(), "checkpoint_seconds": math.inf}
    )
    with tempfile.TemporaryDirectory(prefix="lnrc-") as scratch:
        scheduler = Scheduler({"only": cell}, folder := SweepFolder(scratch))
        with closing(ProgressDisplay(scheduler)) as progress:
            run_locally(Dispatcher(scheduler, folder, [progress]), resources)
        if scheduler.failed:
            raise LnrcError(scheduler.failed["only"])
        choice = scheduler.searches["only"].record.choice
        assert choice is not None
        record = folder.run(choice.trainings[cell.seeds[0]])
        assert record is not None
        return choice.params, record, folder.weights(record)


def _treat_sigterm_as_interrupt(until: ExitStack) -> None:
    """Make SIGTERM act as Ctrl-C, so the report is written. A program's own handler is kept."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        until.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
