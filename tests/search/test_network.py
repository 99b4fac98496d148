import ipaddress
import os
import re
import shutil
import sys

import pytest

from tests.support import isolation, run, write_spec

pytestmark = pytest.mark.skipif(
    not (isolation() and shutil.which("strace")), reason="needs strace and a network namespace"
)


def traced(folder, *command, **options):
    """Run a command, and list the Internet addresses that it tried to bind or to reach."""
    calls = "trace=bind,connect,sendto,sendmsg,sendmmsg"
    strace = ["strace", "-f", "--seccomp-bpf", "-s0", "-e", calls, "-o", folder / "trace"]
    done = run(*strace, *command, **options)
    assert done.returncode == 0, done.stderr
    found = re.findall(
        r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', (folder / "trace").read_text()
    )
    return {ipaddress.ip_address(address.removeprefix("::ffff:")) for address in found}


def test_the_trace_sees_a_socket_that_is_not_on_loopback(tmp_path):
    code = "import socket; socket.socket().bind(('', 0))"
    assert ipaddress.ip_address("0.0.0.0") in traced(tmp_path, sys.executable, "-c", code)


@pytest.mark.ray
def test_a_local_sweep_uses_loopback_alone_even_under_a_deep_temporary_folder(tmp_path):
    deep = tmp_path / ("deep" * 30)
    deep.mkdir()
    env = {k: v for k, v in os.environ.items() if not k.startswith("RAY_")} | {"TMPDIR": str(deep)}
    spec = write_spec(tmp_path, methods=["curriculum"])
    command = sys.executable, "-m", "lnrc", "sweep", spec, "--out", tmp_path / "out"
    addresses = traced(tmp_path, *command, env=env)
    assert addresses
    assert [address for address in addresses if not address.is_loopback] == []
