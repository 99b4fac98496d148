"""A lease is one of Tune's trials: it holds a worker, asks for jobs, and reports to the driver.

It is no trial of a search, and may train several of those.
"""

import faulthandler
import logging
import math
import pickle
import time
from typing import Any

import ray
import torch
from ray import tune

from lnrc.config.resources import Resources
from lnrc.execution.memory import Host
from lnrc.execution.ray_tune.mailbox import Parcel
from lnrc.execution.worker import Inputs, train_job
from lnrc.search.events import EpochEnded, Event, Failed, Notice, Outcome, Started, Stepped
from lnrc.training.hardware import why_no_gpu
from lnrc.utils.errors import explain

# A lease and a report each cost Tune tens of milliseconds, so short runs share them.
_SHORTEST_LEASE_SECONDS = 1.0
_REPORT_SECONDS = 1.0

Message = Host | Event | Outcome
"""A lease sends its host to ask for a job, then the job's events, and then its outcome."""


def run_lease(config: object, mailbox: Any, resources: Resources, needs_gpu: bool) -> None:
    """Train the job that the driver sends, and more while the lease is under a second old.

    With `needs_gpu`, a GPU that PyTorch cannot use is an error, and no reason to train on the CPU.
    """
    lease, outbox = tune.get_context().get_trial_id(), _Outbox(resources.epoch_timeout)
    gpu = next(map(str, ray.get_gpu_ids()), None)
    host, until = Host(ray.get_runtime_context().get_node_id(), gpu), math.inf
    while time.monotonic() < until:
        outbox.add(host)
        if (parcel := ray.get(mailbox.wait.remote(lease))) is None:
            return
        until = min(until, time.monotonic() + _SHORTEST_LEASE_SECONDS)
        outbox.begin_epoch()
        outcome = _train(parcel, resources, needs_gpu, outbox)
        faulthandler.cancel_dump_traceback_later()
        outbox.add(outcome)
        if isinstance(outcome, Failed) and outcome.kind == "dead gpu":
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
            case Host() | Notice(logging.INFO) | EpochEnded(checkpoint=bytes()) | Started([_, *_]):
                self.send()
            case _ if time.monotonic() - self._sent_at >= _REPORT_SECONDS:
                self.send()
        if isinstance(message, EpochEnded):
            self.begin_epoch()

    def send(self) -> None:
        """Report the messages. This returns once the driver has acted on them."""
        tune.report({"messages": self._messages})
        self._messages, self._sent_at = [], time.monotonic()

    def begin_epoch(self) -> None:
        if self._epoch_timeout:
            # This watchdog needs no lock of Python's, so it also ends a hang in native code.
            faulthandler.dump_traceback_later(self._epoch_timeout, file=2, exit=True)


def _train(parcel: Parcel, resources: Resources, needs_gpu: bool, outbox: _Outbox) -> Outcome:
    # A lease that was given no GPU may still see all of them.
    on_gpu = bool(ray.get_gpu_ids())
    if on_gpu and (cause := why_no_gpu()):
        problem = f"Ray has a GPU that PyTorch cannot use. {cause}"
        if needs_gpu:
            return Failed("machine", f"{problem} Or set resources.device=cpu.")
        outbox.add(Notice(logging.WARNING, f"{problem} Until then trainings run on the CPU."))
        on_gpu = False
    try:
        job = pickle.loads(parcel.job)
    except Exception as error:
        return Failed("error", f"A worker cannot load it. {explain(error)}")
    margins = ray.get(parcel.margins) if parcel.margins else None
    inputs = Inputs(ray.get(parcel.corpus), margins, parcel.checkpoint)
    device = torch.device("cuda" if on_gpu else "cpu")
    return train_job(job, inputs, device, resources, outbox.add)
