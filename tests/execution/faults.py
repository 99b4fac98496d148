"""`python -m tests.execution.faults ARGS` is `lnrc ARGS` with a method that can be made to fail.

The method is GCE, whose state includes a value for each pair. $FAULTS is JSON: a list of faults,
each with its `kind`, and optionally the `q` and `epoch` at which it strikes, and how many `times`.
Every epoch that begins is logged in $FAULT_LOG.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path
from typing import ClassVar

import psutil
import torch

from lnrc.methods import METHODS
from lnrc.methods.gce import GCE

SPOILT, LEAKED = [], []


def allocate():
    """Stand in for a card whose allocator holds its peak until emptied.

    Once two faults have struck, it has room for one worker's alone.
    """
    if folder := os.environ.get("SMALL_CARD"):
        (held := Path(folder, str(os.getpid()))).touch()
        torch.cuda.empty_cache = lambda: held.unlink(missing_ok=True)
        holders = [path for path in held.parent.iterdir() if psutil.pid_exists(int(path.name))]
        if holders[1:] and len(logged(Path(os.environ["FAULT_LOG"]))) >= 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")


class Faulty(GCE):
    name: ClassVar[str] = "faulty"

    def learns_as(self):
        return self

    def learner(self, setup):
        learner = super().learner(setup)
        begin_epoch = learner.begin_epoch

        def begin_or_fail(epoch):
            if SPOILT:
                raise RuntimeError("CUDA error: device-side assert triggered")
            allocate()
            for fault in json.loads(os.environ.get("FAULTS", "[]")):
                if (fault.get("q", self.q), fault.get("epoch", 0)) == (self.q, epoch):
                    strike(fault)
            ray = sys.modules.get("ray")
            on_ray = ray and ray.is_initialized()
            gpu = ray.get_runtime_context().get_assigned_resources().get("GPU") if on_ray else None
            cards = ray.get_gpu_ids() if on_ray else []
            log(kind="epoch", q=self.q, epoch=epoch, gpu=gpu, cards=cards)
            begin_epoch(epoch)

        learner.begin_epoch = begin_or_fail
        return learner


def log(**entry):
    with Path(os.environ["FAULT_LOG"]).open("a") as file:
        print(json.dumps(entry), file=file)


def logged(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def strike(fault):
    if logged(Path(os.environ["FAULT_LOG"])).count(fault) >= fault.get("times", 1):
        return
    log(**fault)
    while (
        fault.get("in_company") and len(logged(Path(os.environ["FAULT_LOG"]))) < fault["in_company"]
    ):
        time.sleep(0.1)
    match fault["kind"]:
        case "raise":
            raise ValueError("Planted fault.")
        case "gpu memory":
            raise torch.OutOfMemoryError("CUDA out of memory.")
        case "device assert":
            SPOILT.append(True)
            raise RuntimeError("CUDA error: device-side assert triggered")
        case "leak":
            for _ in range(12):
                LEAKED.append(b"x" * 400_000_000)
                time.sleep(0.3)
        case "kill worker":
            os.kill(os.getpid(), signal.SIGKILL)
        case "exit":
            sys.exit(3)
        case "hang":
            time.sleep(600)
        case "kill raylet":
            driver = psutil.Process(int(os.environ["DRIVER_PID"]))
            next(child for child in driver.children() if child.name() == "raylet").kill()
            time.sleep(60)
        case "SIGKILL" | "SIGINT" | "SIGTERM":
            os.kill(int(os.environ["DRIVER_PID"]), getattr(signal, fault["kind"]))
            time.sleep(60)


if __name__ == "__main__":
    from lnrc.cli.main import main
    from tests.execution import faults

    os.environ["DRIVER_PID"] = str(os.getpid())
    signal.signal(signal.SIGINT, signal.default_int_handler)
    METHODS["faulty"] = faults.Faulty
    main()
