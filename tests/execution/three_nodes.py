"""Run in a namespace of its own: a sweep on a head and two workers, one of which is killed.

Usage: python three_nodes.py FOLDER. The driver's files are in FOLDER/driver, which the workers see
as empty. The second worker joins only once the first has made a loss table and been killed.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

FOLDER = Path(sys.argv[1])
DRIVER = FOLDER / "driver"
HEAD = "127.0.0.2:6399"
RAY = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--disable-usage-stats"]


def wait_until(condition, what):
    deadline = time.monotonic() + 240
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"Gave up waiting until {what}.")
        time.sleep(0.05)


def start(name, *command):
    log = FOLDER / f"{name}.log"
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, cwd=FOLDER)
    return process, log


def node(number, *options, prefix=()):
    ports = [f"--min-worker-port={number}1000", f"--max-worker-port={number}1999"]
    common = [f"--node-ip-address=127.0.0.{number}", "--object-store-memory=100000000", *ports]
    process, log = start(f"node{number}", *prefix, *RAY, *common, *options)
    wait_until(lambda: "Ray runtime started" in log.read_text(), f"node {number} starts")
    return process


def worker(number, *options, prefix=()):
    blind = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', DRIVER]
    return node(number, f"--address={HEAD}", "--num-cpus=1", *options, prefix=[*prefix, *blind])


def main():
    subprocess.run(["mount", "-t", "tmpfs", "none", "/run"], check=True)
    (FOLDER / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(
        HOME=str(FOLDER),
        RAY_TMPDIR="/run",
        RAY_AUTH_TOKEN="a-token-for-this-test",
        RAY_USAGE_STATS_ENABLED="0",
        RAY_USAGE_STATS_REPORT_URL="disabled",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="1",
        RAY_health_check_period_ms="500",
        PYTHONUNBUFFERED="1",
    )
    node(2, "--head", "--port=6399", "--num-cpus=0", "--include-dashboard=false")
    places = ["env", f"TMPDIR={DRIVER}", f"LNRC_CACHE={DRIVER}/cache"]
    command = [sys.executable, "-m", "lnrc", "sweep", DRIVER / "spec.yaml", "--out", DRIVER / "out"]
    sweep, log = start("sweep", *places, *command, "--address", HEAD)
    wait_until(lambda: "waiting for a worker" in log.read_text(), "the sweep says what it lacks")

    first = worker(3, prefix=["env", f"STALLED={FOLDER}/stalled"])
    wait_until((FOLDER / "stalled").exists, "a run is under way")
    assert list(DRIVER.glob("out/trainings/*.json")), "The warm-up comes first."
    for process in [psutil.Process(first.pid), *psutil.Process(first.pid).children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGKILL)
    worker(4)
    if status := sweep.wait(240):
        sys.exit(status)

    # No node has a GPU as this sweep starts. The one that joins has a GPU that PyTorch cannot use.
    sweep, log = start("gpu", *places, *command[:-1], DRIVER / "gpu", "seeds=99", "--address", HEAD)
    wait_until(lambda: list(DRIVER.glob("gpu/logs/*")), "a run begins on a CPU")
    worker(5, "--num-gpus=1")
    sweep.wait(240)


if __name__ == "__main__":
    main()
