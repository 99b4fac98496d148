"""How many jobs may share a node or a GPU. Each has no limit until its memory runs out."""

import math
from collections import Counter
from typing import NamedTuple


class Host(NamedTuple):
    """Where a job runs: a node, and one of its GPUs or none."""

    node: str = ""
    gpu: str | None = None

    @property
    def within(self) -> set["Host"]:
        """The node and the GPU, each of which has its own memory."""
        return {self, Host(self.node)}


class MemoryLimits:
    """Counts the jobs on each node and GPU, and halves them where one has run out of memory."""

    def __init__(self) -> None:
        self._hosts: dict[str, Host] = {}
        self._running = Counter[Host]()
        self._limits: dict[Host, int] = {}
        self._most_at_once: dict[str, Counter[Host]] = {}

    def has_room(self, host: Host) -> bool:
        """Whether another job may start on a host."""
        return all(self._running[each] < self._limits.get(each, math.inf) for each in host.within)

    def add(self, key: str, host: Host) -> None:
        """Count a job that starts."""
        self._hosts[key], self._most_at_once[key] = host, Counter()
        self._running.update(host.within)
        for most in self._most_at_once.values():
            most |= self._running

    def halve(self, key: str, on_gpu: bool) -> bool:
        """Allow half as many jobs where one ran out of memory. Returns False if it was alone."""
        host = self._hosts[key] if on_gpu else Host(self._hosts[key].node)
        if fewer := self._most_at_once[key][host] // 2:
            self._limits[host] = min(fewer, self._limits.get(host, fewer))
        return bool(fewer)

    def remove(self, key: str) -> None:
        """Count a job that has ended."""
        self._running.subtract(self._hosts.pop(key).within)
        del self._most_at_once[key]
