import optuna
import pytest

from lnrc.config.search import SearchConfig
from lnrc.config.space import Range
from lnrc.config.spec_file import load_spec
from lnrc.search.axes import Axis
from lnrc.search.plan import make_plan
from lnrc.search.study import Study
from lnrc.utils.digests import derive_seed
from tests.support import tiny_spec


def search(score, entry=None, trials=12, replay=()):
    axes = {"x": Axis("x", entry or Range(low=0, high=1), whole=False)}
    study = Study(axes, [{"x": 0.5}], 0, SearchConfig())
    points = []
    while len(points) < study.length(trials):
        recorded = {"x": replay[len(points)]} if len(points) < len(replay) else None
        points.append(study.ask(recorded)["x"])
        study.tell(len(points) - 1, score(points[-1]))
    return points


def test_later_suggestions_depend_on_earlier_scores():
    upwards, downwards = search(lambda x: x, trials=25), search(lambda x: -x, trials=25)
    assert upwards[0] == 0.5
    assert upwards[:3] == downwards[:3]
    assert upwards[3] != downwards[3]
    assert sum(upwards[-10:]) / 10 > 0.6 > 0.4 > sum(downwards[-10:]) / 10


def test_a_replayed_search_goes_on_as_an_unbroken_one():
    unbroken = search(lambda x: x)
    assert search(lambda x: x, replay=unbroken[:5]) == unbroken


def test_a_small_space_is_covered_and_then_the_search_ends():
    points = search(lambda x: x, [0.1, 0.5, 0.9], trials=10)
    assert sorted(points) == [0.1, 0.5, 0.9]


def test_the_points_that_are_certain_are_tried_whatever_the_scores():
    axes = {"x": Axis("x", Range(low=0, high=1, step=0.25), whole=False)}
    certain = [
        point["x"]
        for point in Study(axes, [{"x": 0.5}], 0, SearchConfig()).points_needing_no_score(4)
    ]
    for score in (lambda x: x, lambda x: -x, lambda x: None):
        assert search(score, Range(low=0, high=1, step=0.25), trials=4)[:3] == certain


def test_steps_land_on_round_numbers():
    points = search(lambda x: -abs(x - 0.3), Range(low=0, high=1, step=0.1), trials=30)
    assert sorted(points) == [step / 10 for step in range(11)]


@pytest.mark.parametrize(("value", "nearest"), [(6, 4), (2.9, 2), (-1, 2)])
def test_a_default_outside_the_space_moves_onto_it(value, nearest):
    assert Axis("k", Range(low=2, high=4, step=2), whole=True).nearest(value) == nearest


@pytest.mark.skipif(
    optuna.__version__.startswith("4."),
    reason="the first release needed Optuna 5, whose TPE sizes its kernels in another way",
)
def test_the_suggestions_are_those_of_the_first_release():
    (cell,) = make_plan(load_spec(tiny_spec(methods=["curriculum"], epochs=10))).cells.values()
    study = Study(
        cell.space.axes,
        [cell.space.first_params],
        derive_seed("search", "curriculum", 0.2),
        cell.search,
    )
    for number, expected in enumerate([
        (0.8, 3, 6), (0.3, 4, 4), (0.2, 2, 8), (0.6, 1, 10), (0.0, 2, 8), (0.1, 1, 2), (0.8, 1, 2),
        (0.7, 5, 10), (0.4, 4, 10), (0.9, 5, 6), (0.0, 5, 2), (0.3, 3, 4), (0.3, 2, 4), (0.4, 1, 6),
    ]):  # fmt: skip
        weight, groups, k = map(study.ask().get, ("lambda", "groups", "k"))
        assert (weight, groups, k) == expected
        study.tell(number, -abs(weight - 0.3) - abs(groups - 2) / 10 + k / 100)
