import pytest

from lnrc import InputError
from lnrc.config.resources import Resources
from lnrc.execution.resources import TrialResources, allocate


@pytest.mark.parametrize(
    ("settings", "cluster", "demand", "slots"),
    [
        ({}, {"CPU": 2}, {"CPU": 1}, 2),
        ({"threads": 2}, {"CPU": 5}, {"CPU": 2}, 2),
        ({}, {"CPU": 16, "GPU": 1}, {"CPU": 1, "GPU": 0.25}, 4),
        ({"trials_per_gpu": 6}, {"CPU": 16, "GPU": 2}, {"CPU": 1, "GPU": 0.1666}, 12),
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


@pytest.mark.parametrize(
    ("share", "running", "on_gpu", "smaller"),
    [
        (TrialResources(1, 4, 8), 8, True, TrialResources(1, 2, 8)),
        (TrialResources(1, 8, 8), 3, True, TrialResources(1, 1, 8)),
        (TrialResources(1, 1, 8), 8, True, None),
        (TrialResources(1, 4, 4), 1, True, None),
        (TrialResources(1, None, 8), 5, False, TrialResources(1, None, 2)),
        (TrialResources(1, None, 8), 1, False, None),
    ],
)
def test_running_out_of_memory_halves_the_trials_until_one_is_alone(
    share, running, on_gpu, smaller
):
    assert share.smaller(running, on_gpu) == smaller
