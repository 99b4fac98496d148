"""What a Ray cluster has and can get, and what a sweep that has no worker is waiting for."""

import logging
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import ray
import yaml

from lnrc.execution.ray_tune import private
from lnrc.execution.ray_tune.cluster import connected
from lnrc.execution.resources import Site, describe
from lnrc.utils.formatting import format_duration

T = TypeVar("T")

_ASK_SECONDS = 10
_PATIENCE_SECONDS = 600
_FAILED_LAUNCH = re.compile(r"(?m)^(\S+ \S+)\s.* -- Failed to launch \d+ node.*?: (.+)")

_log = logging.getLogger(__name__)


def hardware_at_most() -> dict[str, float]:
    """Count the CPUs and GPUs that the cluster has now, or would have if fully scaled up."""
    # `ray up` leaves this on the head, with the resources of each instance type filled in.
    launched = Path.home() / "ray_bootstrap_config.yaml"
    config = yaml.safe_load(launched.read_text()) if launched.exists() else {}
    kinds, head = config.get("available_node_types", {}), config.get("head_node_type")
    most, left = Counter[str](), config.get("max_workers", 0)
    sizes = {name: kind.get("resources", {}) for name, kind in kinds.items()}
    for name in sorted(kinds, key=lambda name: -sizes[name].get("GPU", 0)):
        left -= (workers := min(left, kinds[name].get("max_workers", 0)))
        nodes = workers + (name == head)
        most.update({key: nodes * each for key, each in sizes[name].items()})
    present = ray.cluster_resources()
    return {key: max(most[key], present.get(key, 0)) for key in ("CPU", "GPU")}


def has_node_for(demand: Mapping[str, float]) -> bool:
    """Whether some live node is large enough for a trial."""
    return any(_covers(node["Resources"], demand) for node in ray.nodes() if node["Alive"])


@contextmanager
def cluster_site(address: str) -> Iterator[Site]:
    """Join a cluster for a dry run, which times its steps on a free worker and rents none."""

    def on_worker(demand: Mapping[str, float], work: Callable[[], T]) -> T | None:
        if not (has_node_for(demand) and _covers(ray.available_resources(), demand)):
            return None
        task = ray.remote(num_cpus=demand["CPU"], num_gpus=demand.get("GPU", 0))(lambda: work())
        return ray.get(task.remote())

    with connected(address):
        yield Site(hardware_at_most(), on_worker)


class Wait:
    """Says what a sweep with no running job waits for, and warns if a node does not come."""

    def __init__(self, demand: Mapping[str, float]) -> None:
        self._demand, self._said = demand, set[str]()
        self._since = self._asked = time.time()

    def end(self) -> None:
        """Note that some job is running."""
        self._since = time.time()

    def describe(self) -> str:
        """Return the words that follow "waiting for"."""
        if has_node_for(self._demand):
            is_full = not _covers(ray.available_resources(), self._demand)
            return "a worker to start" + (", or for other jobs to leave room" if is_full else "")
        if time.time() - self._asked >= _ASK_SECONDS:
            self._asked = time.time()
            self._pass_on_trouble()
        return (
            f"a worker with {describe(self._demand)} (Ray has {describe(ray.cluster_resources())})"
        )

    def _pass_on_trouble(self) -> None:
        if reason := private.autoscaler_crash() or self._refused_launch():
            warning = f"No worker has come. The autoscaler says: {reason}"
        elif time.time() - self._since >= _PATIENCE_SECONDS:
            warning = (
                f"No worker has come in {format_duration(_PATIENCE_SECONDS)}, and no autoscaler "
                "says why. `ray status` shows whether any kind of node fits, and `ray monitor` "
                "whether one fails as it is set up."
            )
        else:
            return
        if warning not in self._said:
            self._said.add(warning)
            _log.warning("%s", warning)

    def _refused_launch(self) -> str | None:
        """Return why the latest launch of this wait failed. Ray's status API drops the cause."""
        began = time.strftime("%F %T", time.localtime(self._since))
        failures = _FAILED_LAUNCH.findall(private.autoscaler_log())
        return next((reason for when, reason in reversed(failures) if when >= began), None)


def _covers(amounts: Mapping[str, float], demand: Mapping[str, float]) -> bool:
    return all(amounts.get(key, 0) >= each for key, each in demand.items())
