import pytest

from lnrc import InputError
from lnrc.config.spec_file import load_spec
from lnrc.methods import METHODS
from lnrc.search.axes import grid
from lnrc.search.plan import make_plan
from tests.support import default_method, tiny_spec


def plan(**changes):
    return make_plan(load_spec(tiny_spec(**changes)))


@pytest.mark.parametrize(
    ("preset", "cells", "points"),
    [("table1", 64, 0), ("table2", 128, 0), ("figures", 2, 16), ("paper", 192, 16)],
)
def test_the_presets_have_the_papers_cells(preset, cells, points):
    spec = load_spec(preset)
    tiny = load_spec(tiny_spec()).datasets["tiny"]
    spec = spec.model_copy(update={"datasets": dict.fromkeys(spec.datasets, tiny)})
    places = [place for place in make_plan(spec).manifest.places if place.cell]
    assert sum(not place.varies for place in places) == cells
    assert len(places) == cells + points


@pytest.mark.parametrize("epochs", [1, 2, 3, 5, 6, 7, 10, 30])
def test_defaults_and_spaces_clip_to_the_epochs(epochs):
    for cell in plan(methods=list(METHODS), epochs=epochs).cells.values():
        method = cell.space.first.method
        assert method == default_method(method.name, epochs)
        assert all(point.get("k", 1) <= epochs for point in grid(cell.space.axes))


def test_the_curriculum_starts_from_the_papers_setting():
    (cell,) = plan(methods=["curriculum"], epochs=10).cells.values()
    assert cell.space.first_params.items() >= {"lambda": 0.8, "groups": 3, "k": 6}.items()
    assert cell.space.axes["k"].values == [2, 4, 6, 8, 10]


def test_three_baselines_skip_clean_labels_unless_asked():
    def skipped(**changes):
        places = plan(noise_rates=[0], **changes).manifest.places
        return [place.method for place in places if not place.cell]

    assert skipped(methods=list(METHODS)) == ["gce", "forward", "co-teaching"]
    assert skipped(methods=list(METHODS), skip_clean=False) == []
    assert skipped(methods=[{"name": "forward", "params": {"rho": 0.1}}]) == []


def test_a_method_is_marked_only_if_it_is_told_the_true_rate():
    assumed = {"name": "forward", "label": "assumed", "params": {"rho": 0.1}}
    result = plan(methods=["gce", "forward", assumed])
    assert [place.told_noise_rate for place in result.manifest.places] == [False, True, False]
    assert [cell.space.first_params.get("rho") for cell in result.cells.values()] == [
        None,
        0.2,
        0.1,
    ]


def test_methods_are_told_the_rate_of_each_class_or_an_assumed_one():
    noises = [{"negative": 0.1, "positive": 0.3}, {"overlap": 0.25}, {"assumed": 0.15}]
    result = plan(methods=["forward", "gce"], noise_rates=noises)
    told = [
        cell.space.first_params
        for cell in result.cells.values()
        if "rho" in cell.space.first_params
    ]
    assert told == [{"rho": 0.2, "skew": 0.1}, {"rho": 0.25, "skew": 0}, {"rho": 0.15, "skew": 0}]
    places = result.manifest.places
    assert all(place.cell for place in places)
    assert [(place.noise.heading, place.told_noise_rate) for place in places[::2]] == [
        ("10/30", True),
        ("25 by overlap", True),
        ("given (15 assumed)", False),
    ]


def test_a_search_for_the_rate_does_not_start_from_the_true_one():
    searched = {"name": "forward", "space": {"rho": [0.1, 0.2, 0.4]}}
    cells = plan(methods=[searched], noise_rates=[0.1, {"negative": 0.3, "positive": 0.45}]).cells
    assert [cell.space.first_params for cell in cells.values()] == [{"rho": 0.2, "skew": 0}] * 2


def test_an_entry_goes_before_the_spec_and_the_spec_before_the_model():
    own = {"name": "standard", "label": "own", "model": {"cell": "lstm"}, "training": {"epochs": 5}}
    other = {"name": "standard", "label": "other", "model": "re2"}
    cells = plan(model={"name": "bigru", "hidden": 4}, methods=["standard", own, other]).cells
    found = [(cell.space.first.model, cell.space.first.training) for cell in cells.values()]
    assert [(m.hidden, getattr(m, "cell", None), p.epochs, p.optimiser) for m, p in found] == [
        (4, "gru", 2, "qhadam"),
        (4, "lstm", 5, "qhadam"),
        (150, None, 2, "adam"),
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"methods": ["forward"], "noise_rates": ["given"]}, "Write {assumed: 0.2}"),
        ({"noise_rates": [{"negative": 0.1}]}, "no kind of noise"),
        ({"noise_rates": [{"overlap": 0.6}]}, "below 0.5"),
        ({"methods": ["gce", "gce"]}, "its own `label`"),
        ({"methods": [{"name": "gce", "training": {"epoch": 1}}]}, "Did you mean 'epochs'"),
        ({"methods": [{"name": "gce", "model": "bigru"}]}, "Say so in a `label`"),
        ({"methods": ["coteaching"]}, "Did you mean 'co-teaching'"),
        ({"model": "re3"}, "Did you mean 're2'"),
        ({"model": {"hiden": 3}}, "Did you mean 'hidden'"),
        ({"methods": [{"name": "curriculum", "params": {"k": 3}}]}, "Lower k to 2"),
        ({"methods": [{"name": "curriculum", "space": {"k": [1, 3]}}]}, "Lower k to 2"),
        ({"methods": [{"name": "curriculum", "params": {"lamda": 1}}]}, "Did you mean 'lambda'"),
        ({"methods": [{"name": "gce", "space": {"qq": [1]}}]}, "Did you mean 'q'"),
        ({"methods": [{"name": "gce", "space": {"q": {"low": 0, "high": 1}}}]}, "greater than 0"),
        ({"methods": [{"name": "gce", "params": {"q": 1}, "space": {"q": [1]}}]}, "Keep one"),
        ({"figures": {"dataset": "tiny", "k": [9]}}, "Lower k to 2"),
        ({"figures": {"dataset": "tiny", "lamda": [1]}}, "Did you mean 'lambda'"),
        ({"figures": {"dataset": "tiny", "method": "standard"}}, "name a parameter of standard"),
        ({"figures": {"dataset": "tiny", "method": "gce"}}, "Unknown row 'gce'"),
        ({"methods": [{"name": "gce", "from": {"noise_rate": 0.3}}]}, "not among the noise_rates"),
        ({"methods": [{"name": "gce", "from": {"dataset": "tin"}}]}, "Did you mean 'tiny'"),
        ({"methods": [{"from": {"dataset": "tiny"}}]}, "Add the key 'name'"),
        (
            {"methods": [{"name": "gce", "from": {"noise_rate": 0}}], "noise_rates": [0, 0.2]},
            "gce at 0% noise, which is skipped",
        ),
        ({"winners": {"tiny": {"0.2": {"standard": {"q": 1}}}}}, "winners: tiny, 20% noise"),
        ({"methods": ["forward"], "noise_rates": [0]}, "skip_clean=false"),
        ({"datasets": {"a": "absent.csv"}}, "does not exist"),
    ],
)
def test_a_wrong_spec_names_the_fix(changes, message):
    with pytest.raises(InputError, match=message):
        plan(**changes)
