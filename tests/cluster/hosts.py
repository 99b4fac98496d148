"""Machines made of namespaces, on a network with no way out. Each has its own processes and home.

`python -m tests.cluster.hosts NAME KEY` is a machine's first process. Only `Lab.boot` calls it.
"""

import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

DISKS, HOME = Path("/run/disks"), Path("/home/ubuntu")
GATEWAY = "198.51.100.1"
NEW_PROCESSES = "--pid", "--fork", "--kill-child", "--mount-proc"
# A worker that Ray has given a GPU is told of none, so it trains on its CPU.
NO_GPU = 'import sys; "default_worker" in str(sys.orig_argv) and vars(__import__("ray")).update(get_gpu_ids=list)'  # noqa: E501


def sh(*command):
    subprocess.run([*map(str, command)], check=True)


class Lab:
    """Turns this process, which must be the first of new namespaces, into the lab's laptop."""

    def __init__(self, disks):
        assert os.getpid() == 1
        assert [name for _, name in socket.if_nameindex()] == ["lo"]
        sh("mount", "-t", "tmpfs", "lab", "/run")
        sh("mount", "--mkdir", "--bind", disks, DISKS)
        Path("/run/sshd").mkdir()
        user = f"ubuntu:x:0:0::{HOME}:/bin/bash\n"
        self._cover("passwd", user + Path("/etc/passwd").read_text())
        self._cover("hosts", "127.0.0.1 localhost laptop\n")
        sh("mount", "-t", "tmpfs", "lab", "/etc/profile.d")
        sh("mount", "-o", "remount,bind,ro", "/")
        sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "/run/host_key")
        _ip("link set lo up", "link add switch type bridge", "link set switch up")
        _ip(f"address add {GATEWAY}/24 dev switch")
        self.running = {}
        move_in("laptop")

    def boot(self, name, key, *addresses):
        """Start a machine that admits an SSH key. Its first address is the one that Ray uses."""
        _ip(f"netns add {name}", f"link add {name} type veth peer name eth0 netns {name}")
        _ip(f"link set {name} master switch up")
        added = (f"address add {address} dev eth0" for address in addresses)
        _ip(*added, "link set eth0 up", "link set lo up", within=name)
        with Path("/run/hosts").open("a") as hosts:
            print(addresses[0].partition("/")[0], name, file=hosts)
        apart = "nsenter", f"--net=/run/netns/{name}", "unshare", *NEW_PROCESSES, "--uts", "--ipc"
        first = sys.executable, "-m", "tests.cluster.hosts", name, key
        self.running[name] = subprocess.Popen([*apart, *first], cwd=HOME / "lnrc")

    def pull_plug(self, name):
        _ip(f"link delete {name}")
        self.running.pop(name).kill()

    @staticmethod
    def _cover(name, text):
        Path("/run", name).write_text(text)
        sh("mount", "--bind", f"/run/{name}", f"/etc/{name}")


def move_in(name):
    """Give this mount namespace a machine's disk, with an environment that lacks only lnrc."""
    disk = DISKS / name
    for folder in ("tmp", "home/ubuntu/.ssh", "home/ubuntu/.local/bin"):
        (disk / folder).mkdir(parents=True, exist_ok=True)
    for top in ("tmp", "home"):
        for hidden in {sys.prefix, sys.base_prefix}:
            if hidden.startswith(f"/{top}/"):
                sh("mount", "--mkdir", "--bind", "-o", "ro", hidden, f"{disk}{hidden}")
        sh("mount", "--rbind", disk / top, f"/{top}")
    sh("mount", "-t", "tmpfs", "lab", "/dev/shm")
    socket.sethostname(name)
    shutil.copytree("/etc/skel", HOME, dirs_exist_ok=True)

    venv.create(HOME / "venv", symlinks=True)
    (packages,) = HOME.glob("venv/lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(f"{sysconfig.get_path('purelib')}\n{NO_GPU}\n")
    for tool in ("pip", "ray", "tensorboard"):
        body = Path(sys.prefix, "bin", tool).read_text().partition("\n")[2]
        _program(HOME / "venv/bin" / tool, f"#!{HOME}/venv/bin/python\n{body}")
    _program(HOME / ".local/bin/sudo", "#!/bin/sh\n")


def _program(path, text):
    path.write_text(text)
    path.chmod(0o755)


def _ip(*commands, within=None):
    for command in commands:
        sh("ip", *(["-n", within] if within else []), *command.split())


def _serve(name, key):
    # Ray's launcher runs `ray stop`, which kills by name. So a machine must see no other process.
    assert os.getpid() == 1
    assert DISKS.is_mount()
    move_in(name)
    (HOME / ".ssh/authorized_keys").write_text(key)
    kept = (
        f"{k}={v}" for k, v in os.environ.items() if k.startswith(("AWS", "PIP", "RAY", "LANG"))
    )
    options = "PidFile=none", "StrictModes=no", f"SetEnv {' '.join(kept)}"
    sshd = ["/usr/sbin/sshd", "-D", "-f", os.devnull, "-h", "/run/host_key"]
    os.execv(sshd[0], [*sshd, *(f"-o{option}" for option in options)])


if __name__ == "__main__":
    _serve(*sys.argv[1:])
