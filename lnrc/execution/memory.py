"""How many jobs may share a node or a GPU. Each has no limit until its memory runs out."""

import math
from collections import Counter
from typing import NamedTuple


class Place(NamedTuple):
    """Where a job runs: a node, and one of its GPUs or none."""

    node: str = ""
    gpu: str | None = None

    @property
    def within(self) -> set["Place"]:
        """The node and the GPU, each of which has its own memory."""
        return {self, Place(self.node)}


class MemoryLimits:
    """Counts the jobs on each node and GPU, and halves them where one has run out of memory."""

    def __init__(self) -> None:
        self._places: dict[str, Place] = {}
        self._running = Counter[Place]()
        self._limits: dict[Place, int] = {}
        self._most_at_once: dict[str, Counter[Place]] = {}

    def has_room(self, place: Place) -> bool:
        """Whether another job may start in a place."""
        return all(self._running[each] < self._limits.get(each, math.inf) for each in place.within)

    def add(self, key: str, place: Place) -> None:
        """Count a job that starts."""
        self._places[key], self._most_at_once[key] = place, Counter()
        self._running.update(place.within)
        for most in self._most_at_once.values():
            for each in place.within:
                most[each] = max(most[each], self._running[each])

    def halve(self, key: str, on_gpu: bool) -> bool:
        """Allow half as many jobs where one ran out of memory. Returns False if it was alone."""
        place = self._places[key] if on_gpu else Place(self._places[key].node)
        if fewer := self._most_at_once[key][place] // 2:
            self._limits[place] = min(fewer, self._limits.get(place, fewer))
        return bool(fewer)

    def remove(self, key: str) -> None:
        """Count a job that has ended."""
        self._running.subtract(self._places.pop(key).within)
        del self._most_at_once[key]
