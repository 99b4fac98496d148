import pytest

from lnrc import InputError
from lnrc.config.resources import Resources
from lnrc.execution.memory import Host, MemoryLimits
from lnrc.execution.resources import TrialResources, allocate


@pytest.mark.parametrize(
    ("settings", "cluster", "demand", "slots"),
    [
        ({}, {"CPU": 2}, {"CPU": 1}, 2),
        ({"threads": 2}, {"CPU": 5}, {"CPU": 2}, 2),
        ({}, {"CPU": 16, "GPU": 1}, {"CPU": 1, "GPU": 0.25}, 4),
        ({"trials_per_gpu": 6}, {"CPU": 16, "GPU": 2}, {"CPU": 1, "GPU": 0.1666}, 12),
        ({}, {"CPU": 6, "GPU": 4}, {"CPU": 1, "GPU": 1}, 4),
        ({"max_concurrent": 8}, {"CPU": 64, "GPU": 4}, {"CPU": 1, "GPU": 0.5}, 8),
        ({"device": "cpu", "max_concurrent": 3}, {"CPU": 16, "GPU": 1}, {"CPU": 1}, 3),
    ],
)
def test_trials_share_a_gpu_when_there_is_one(settings, cluster, demand, slots):
    share = allocate(Resources(**settings), cluster, can_grow=False)
    assert (share.demand, share.slots) == (demand, slots)


def test_a_gpu_is_waited_for_only_where_one_can_come():
    assert allocate(Resources(device="cuda"), {}, can_grow=True) == TrialResources(1, 4, 64)
    with pytest.raises(InputError, match="no GPU"):
        allocate(Resources(device="cuda"), {"CPU": 2}, can_grow=False)


def crowded(*hosts):
    limits = MemoryLimits()
    for key, host in enumerate(hosts):
        limits.add(str(key), host)
    return limits


def room(limits, host):
    """Count the further jobs that a host takes, up to nine."""
    added = 0
    while added < 9 and limits.has_room(host):
        limits.add(f"{host}{added}", host)
        added += 1
    return added


def test_a_node_that_runs_out_of_memory_halves_its_own_trials_alone():
    limits = crowded(*[Host("a")] * 5, Host("b"))
    limits.remove("4")
    assert limits.halve("0", on_gpu=False)
    for key in "0123":
        limits.remove(key)
    assert (room(limits, Host("a")), room(limits, Host("b"))) == (2, 9)


def test_a_gpu_that_runs_out_of_memory_leaves_the_next_card_alone():
    limits = crowded(Host("a", "0"), Host("a", "0"), Host("a", "1"))
    assert not limits.halve("2", on_gpu=True)
    assert limits.halve("0", on_gpu=True)
    assert (room(limits, Host("a", "0")), room(limits, Host("a", "1"))) == (0, 9)
