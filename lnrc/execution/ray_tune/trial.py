"""What a Ray Tune trial does on its worker: ask for a job, train it, and report to the driver."""

import faulthandler
import logging
import math
import pickle
import time
from dataclasses import dataclass
from typing import Any

import ray
import torch
from ray import tune

from lnrc.config.resources import Resources
from lnrc.execution.memory import Place
from lnrc.execution.ray_tune.mailbox import Mailbox
from lnrc.execution.ray_tune.storage_actor import RemoteStorage
from lnrc.execution.worker import train_job
from lnrc.loggers.events import EpochEnded, Event, Failed, Notice, Started, Stepped
from lnrc.training.hardware import why_no_gpu
from lnrc.utils.errors import explain

# A trial and a report each cost Tune tens of milliseconds, so short runs share them.
_SHORTEST_TRIAL_SECONDS = 1.0
_REPORT_SECONDS = 1.0


@dataclass(frozen=True)
class Shared:
    """What all the trials of a sweep are given."""

    corpora: dict[str, "ray.ObjectRef[Any]"]
    storage: RemoteStorage
    mailbox: Mailbox
    resources: Resources
    needs_gpu: bool
    """Whether a GPU that PyTorch cannot use is an error, and no reason to train on the CPU."""


@dataclass(frozen=True)
class Ready:
    """A trial waits for a job."""

    place: Place


@dataclass(frozen=True)
class Ended:
    """A trial is done with its job."""


Message = Event | Ready | Ended


def run_trial(config: dict[str, Any], shared: Shared) -> None:
    """Train the job that the driver sends, and more while the trial is under a second old."""
    trial, outbox = tune.get_context().get_trial_id(), _Outbox(shared.resources.epoch_timeout)
    gpu = next(map(str, ray.get_gpu_ids()), None)
    place, until = Place(ray.get_runtime_context().get_node_id(), gpu), math.inf
    while time.monotonic() < until:
        outbox.add(Ready(place))
        if (job := shared.mailbox.wait(trial)) is None:
            return
        until = min(until, time.monotonic() + _SHORTEST_TRIAL_SECONDS)
        outbox.begin_epoch()
        can_go_on = _train(job, shared, outbox)
        faulthandler.cancel_dump_traceback_later()
        outbox.add(Ended())
        if not can_go_on:
            outbox.send()
            # Tune never reuses the worker of a trial that has raised.
            raise RuntimeError("This worker cannot use its GPU again.")
    outbox.send()


class _Outbox:
    """Gathers messages into Tune's reports, and ends the process if an epoch outlasts its limit."""

    def __init__(self, epoch_timeout: float | None) -> None:
        self._messages: list[Message] = []
        self._epoch_timeout, self._sent_at = epoch_timeout, time.monotonic()

    def add(self, message: Message) -> None:
        if isinstance(message, Stepped):
            self._messages = [each for each in self._messages if not isinstance(each, Stepped)]
        self._messages.append(message)
        match message:
            case Ready() | Notice(level=logging.INFO) | EpochEnded(saved=True) | Started([_, *_]):
                self.send()
            case _ if time.monotonic() - self._sent_at >= _REPORT_SECONDS:
                self.send()
        if isinstance(message, EpochEnded):
            self.begin_epoch()

    def send(self) -> None:
        tune.report({"messages": self._messages})
        self._messages, self._sent_at = [], time.monotonic()

    def begin_epoch(self) -> None:
        if self._epoch_timeout:
            # This watchdog needs no lock of Python's, so it also ends a hang in native code.
            faulthandler.dump_traceback_later(self._epoch_timeout, file=2, exit=True)


def _train(pickled: bytes, shared: Shared, outbox: _Outbox) -> bool:
    """Load a job and train it. Returns whether this worker can take another."""
    # A trial that was given no GPU may still see all of them.
    on_gpu = bool(ray.get_gpu_ids())
    if on_gpu and (cause := why_no_gpu()):
        problem = f"Ray has a GPU that PyTorch cannot use. {cause}"
        if shared.needs_gpu:
            outbox.add(Failed("machine", f"{problem} Or set resources.device=cpu."))
            return True
        outbox.add(Notice(logging.WARNING, f"{problem} Until then trainings run on the CPU."))
        on_gpu = False
    try:
        job = pickle.loads(pickled)
    except Exception as error:
        outbox.add(Failed("error", f"A worker cannot load it. {explain(error)}"))
        return True
    corpus, device = ray.get(shared.corpora[job.corpus]), torch.device("cuda" if on_gpu else "cpu")
    return train_job(job, corpus, shared.storage, device, shared.resources, outbox.add)
