"""`make test-cluster`: the real `ray up`, with both providers, on one machine with no network."""

import os
import shutil
import subprocess
import sys

import pytest

import lnrc
from tests.cluster.hosts import GATEWAY, HOME, NEW_PROCESSES
from tests.cluster.walkthrough import SWEEP
from tests.support import ROOT, untimed

# Nothing is inherited, so no real key or proxy reaches the lab.
ENVIRONMENT = {
    "PATH": f"{HOME}/venv/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": str(HOME),
    "USER": "ubuntu",
    "LANG": "C.UTF-8",
    "PYTHONUNBUFFERED": "1",
    "AWS_ACCESS_KEY_ID": "lab",
    "AWS_SECRET_ACCESS_KEY": "lab",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": f"http://{GATEWAY}:5000",
    "PIP_NO_INDEX": "1",
    "PIP_NO_BUILD_ISOLATION": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
}


@pytest.fixture(scope="module")
def local_results(tmp_path_factory):
    out = tmp_path_factory.mktemp("alone")
    lnrc.sweep(SWEEP[0], [*SWEEP[1:], "resources.executor=local"], out=out)
    return untimed(out).to_csv()


@pytest.mark.parametrize("provider", ["local", "aws"])
def test_the_pages_commands_bring_home_the_results_of_a_local_run(
    provider, tmp_path, local_results
):
    tools = "ip", "rsync", "ssh", "sshd"
    assert os.geteuid() == 0, "The lab needs root."
    assert all(shutil.which(tool, path=ENVIRONMENT["PATH"]) for tool in tools), f"It needs {tools}."
    ignored = shutil.ignore_patterns(".*", "runs", "results", "build", "*.egg-info", "__pycache__")
    checkout = shutil.copytree(ROOT, tmp_path / "laptop/home/ubuntu/lnrc", ignore=ignored)
    apart = "unshare", *NEW_PROCESSES, "--net", "--uts"
    command = [*apart, sys.executable, "-m", "tests.cluster.walkthrough", provider, tmp_path]
    done = subprocess.run(command, cwd=ROOT, env=ENVIRONMENT, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, f"The logs and the disks are in {tmp_path}"
    assert untimed(checkout / "runs/table2").to_csv() == local_results
