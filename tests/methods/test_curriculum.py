import numpy as np
import pytest

from lnrc import LnrcError
from lnrc.methods.base import Task
from tests.support import default_method

LOSSES = np.array([[0.1, 2.0, 0.5, 0.3], [0.3, 2.0, 0.5, 0.3], [9.0, 0.1, 0.1, 0.1]])
TASK = Task(
    labels=np.array([1, 1, 0, 0], np.int8),
    overlap=np.array([0.1, 1.0, 0.2, 0.8]),
    epochs=3,
    seed=0,
    loss_table=-np.log(np.expm1(LOSSES)).astype(np.float32),
)


def stages(task=TASK, **params):
    return default_method("curriculum", **params).stages(task)


def uniform_task(count, positives=0):
    labels = (np.arange(count) < positives).astype(np.int8)
    return Task(labels, np.zeros(count), 10, 0, np.zeros((10, count), np.float32))


@pytest.mark.parametrize(
    ("params", "order"),
    [
        # Over two epochs NM_loss is (0.2, 2, 0.5, 0.3), and NM_sim is (0.9, 0, 0.2, 0.8).
        ({"lambda": 1, "k": 2}, [0, 3, 2, 1]),
        ({"lambda": 1, "k": 3}, [3, 2, 1, 0]),
        ({"lambda": 0}, [1, 2, 3, 0]),
        ({"lambda": 0.4, "k": 2}, [2, 3, 0, 1]),
        ({"lambda": 0.4, "k": 2, "rank_scores": True}, [1, 2, 3, 0]),
        ({"lambda": 1, "k": 3, "per_class": True}, [1, 3, 0, 2]),
    ],
)
def test_the_order(params, order):
    assert stages(**params)[-1].rows.tolist() == order


def test_stage_j_has_the_first_ceil_jn_over_ng_pairs_and_ties_keep_their_order():
    result = stages(uniform_task(10), groups=3)
    assert [stage.rows.tolist() for stage in result] == [list(range(n)) for n in (4, 7, 10)]
    assert [stage.pass_sizes() for stage in result] == [[4] * 10, [7] * 10, [10] * 10]


@pytest.mark.parametrize("groups", [1, 2, 3, 4, 5])
def test_equal_steps_see_as_many_examples_as_a_baseline(groups):
    result = stages(uniform_task(1000), groups=groups, equal_steps=True)
    assert sum(sum(stage.pass_sizes()) for stage in result) == pytest.approx(10_000, abs=groups / 2)


def test_rare_positives_leave_no_stage_empty_and_can_be_kept_in_each():
    task = uniform_task(100, positives=5)
    assert [len(stage.rows) for stage in stages(task, groups=5)] == [20, 40, 60, 80, 100]
    table = np.random.RandomState(0).randn(10, 100).astype(np.float32)
    task = Task(task.labels, task.overlap, 10, 0, table)
    kept = [task.labels[stage.rows].sum() for stage in stages(task, groups=5, per_class=True)]
    assert kept == [1, 2, 3, 4, 5]
    assert [len(stage.rows) for stage in stages(uniform_task(2), groups=5)] == [1, 1, 2, 2, 2]


@pytest.mark.parametrize("params", [{"lambda": 0}, {"groups": 1}, {"order": "random"}])
def test_no_warm_up_is_asked_for_where_the_losses_play_no_part(params):
    assert not default_method("curriculum", **params).needs_warm_up
    task = Task(TASK.labels, TASK.overlap, 3, 0, None)
    assert sorted(stages(task, **params)[-1].rows) == [0, 1, 2, 3]


def test_a_diverged_warm_up_is_not_used():
    task = Task(TASK.labels, TASK.overlap, 3, 0, np.full((3, 4), np.nan, np.float32))
    with pytest.raises(LnrcError, match="diverged"):
        stages(task)
