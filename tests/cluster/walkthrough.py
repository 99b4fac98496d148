"""Follows `docs/clusters.md` in the lab. `test_launch.py` starts it in namespaces of its own."""

import os
import re
import shlex
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

from tests.cluster.hosts import DISKS, HOME, Lab, sh

SWEEP = [
    "quickstart",
    "datasets.Questions=null",
    "figures=null",
    "noise_rates=[0.3]",
    "methods=[standard, curriculum]",
    "trials=2",
    "seeds=6",
    "resources.max_concurrent=2",
]
ON_HEAD = DISKS / "head/home/ubuntu/runs/table2"
PATIENCE = 480


class Terminal:
    """Runs a shell command in the background, and keeps its output."""

    def __init__(self, command, name):
        print(time.strftime("%X"), command, flush=True)
        self._log = DISKS / f"{name}.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(["bash", "-ec", command], stdout=log, stderr=log)

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def succeeds(self):
        assert self.process.wait(PATIENCE) == 0, self.output[-4000:]
        return self.output

    def says(self, text):
        until(lambda: text in self.output or self.process.poll() is not None)
        assert text in self.output, self.output[-4000:]


def commands(heading):
    """The blocks of commands in a section of the page, with a small sweep for the paper's."""
    section = Path("docs/clusters.md").read_text().split(f"### {heading}\n")[1].split("\n#")[0]
    small = f"sweep {shlex.join(SWEEP)}"
    return [b.replace("sweep table2", small) for b in re.findall(r"(?s)```sh\n(.*?)```", section)]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(OSError):
            if condition():
                return
        time.sleep(0.2)
    raise TimeoutError


def trained():
    return len(list(ON_HEAD.glob("trainings/*.json")))


def fill_in(name, values):
    text = Path(name).read_text()
    Path(name).write_text(re.sub("|".join(values), lambda found: values[found[0]], text))


def start(heading):
    """Prepare, start and open the tunnel. Returns the command that submits the sweep."""
    (prepare,) = commands(heading)
    os.environ["CLUSTER"] = re.search(r"export CLUSTER=(.*)", prepare)[1]
    Terminal(prepare, "prepare").succeeds()
    Path("pairs.csv").write_text("a,b,label\n")
    Terminal(*commands("Start"), "start").succeeds()
    assert (DISKS / "head/home/ubuntu/pairs.csv").exists()
    tunnel, submit = commands("Submit")
    Terminal(tunnel, "tunnel")
    until(lambda: socket.create_connection(("127.0.0.1", 8265)).close() is None)
    return submit


def finish():
    Terminal(*commands("Watch"), "watch")
    until(lambda: b"curriculum" in urlopen("http://127.0.0.1:6006/data/runs").read())
    (copy,) = commands("Copy the results home, and stop")
    spoilt = copy.replace("(cd runs", "truncate -s 9 runs/table2/results.csv && (cd runs")
    refused = Terminal(spoilt, "spoilt")
    assert refused.process.wait(PATIENCE) != 0
    assert "results.csv: FAILED" in refused.output
    Terminal(copy, "copy").succeeds()


def on_own_machines(lab):
    sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", HOME / ".ssh/id_ed25519")
    addresses = {"head": "198.51.100.10", "workers": "198.51.100.11"}
    for name, address in addresses.items():
        lab.boot(name, (HOME / ".ssh/id_ed25519.pub").read_text(), f"{address}/24")
    values = {f"REPLACE-{name}": value for name, value in (addresses | {"user": "ubuntu"}).items()}
    # So that the sweep must wait for the worker.
    fill_in("cluster-local.yaml", values | {"--head ": "--head --num-cpus=0 "})
    submit = start("On your own machines")

    job = Terminal(submit, "stopped")
    until(trained)
    stop = (
        "ray job stop --address http://127.0.0.1:8265 " + re.search(r"raysubmit_\w+", job.output)[0]
    )
    Terminal(stop, "stop").succeeds()
    job.says("The same command carries on")
    assert "pending" in (ON_HEAD / "report/table2.md").read_text()

    forecast = Terminal(f"{submit.strip()} --dry-run", "forecast").succeeds()
    assert "with 2 at once at the speed of a worker's cpu" in forecast
    Terminal(submit, "job").succeeds()
    finish()


def on_aws(lab):
    from tests.cluster.cloud import QUOTA, Cloud

    cloud = Cloud(lab)
    fill_in("cluster.yaml", {"ami-REPLACE": cloud.image, "sg-REPLACE": cloud.group})
    submit = start("On AWS")
    forecast = Terminal(f"{submit.strip()} resources.max_concurrent=null --dry-run", "forecast")
    assert "with 32 at once at the speed of this machine's cpu" in forecast.succeeds()

    job = Terminal(submit, "job")
    job.says("waiting for a worker with 1 CPU and 0.25 GPU")
    job.says("The autoscaler says")
    job.says(QUOTA)
    cloud.has_quota = True
    too_early = Terminal(*commands("Copy the results home, and stop"), "early")
    assert too_early.process.wait(PATIENCE) != 0
    until(trained)
    cloud.reclaim("worker1")
    assert "its worker was lost" in job.succeeds()
    finish()
    until(lambda: not lab.running)


if __name__ == "__main__":
    provider, disks = sys.argv[1:]
    lab = Lab(disks)
    os.chdir(HOME / "lnrc")
    {"local": on_own_machines, "aws": on_aws}[provider](lab)
