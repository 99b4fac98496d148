"""Which keys a space may hold, and what a faulty one is told."""

import json

import pytest

import lnrc
from lnrc import InputError
from lnrc.config.spec_file import load_spec
from lnrc.search.plan import make_plan
from lnrc.store.folder import SweepFolder
from tests.support import sweep_inline, tiny_spec

SHARED = {"learning_rate": [0.01, 0.02, 0.04], "model.dropout": [0, 0.2]}
SHADOWING = """
from lnrc.plugin import Loss

class Own(Loss):
    name = "own"
    weight_decay: float = 0.5

    def losses(self, logits, labels):
        return self.weight_decay * logits.square().sum(1)
"""


def spaces(*overrides, **changes):
    cells = make_plan(load_spec(tiny_spec(trials=2, **changes), overrides)).cells.values()
    return {cell.place.method: cell.space for cell in cells}


def test_a_shared_space_joins_each_methods_own_unless_its_row_fixes_a_key():
    fixed = {"name": "standard", "label": "fixed", "training": {"learning_rate": 0.5}}
    own = {"name": "gce", "space": {"q": [0.5], "training.learning_rate": [0.3]}}
    found = spaces(space=SHARED, methods=["standard", "noise-layer", "lexical", fixed, own])
    assert {name: set(space.axes) for name, space in found.items()} == {
        "standard": {*SHARED},
        "noise-layer": {*SHARED, "beta", "gain"},
        "lexical": set(),
        "fixed": {"model.dropout"},
        "gce": {"q", "training.learning_rate", "model.dropout"},
    }
    assert found["gce"].first.training.learning_rate == 0.3


def test_overrides_and_nesting_reach_the_same_keys():
    nested = spaces(space={"model": {"hidden": {"low": 4, "high": 6}}})["standard"]
    changes = "space.model.hidden.high=6", "space.epochs=null"
    given = {"model.hidden": {"low": 4, "high": 9}, "epochs": [1, 2]}
    overridden = spaces(*changes, space=given)["standard"]
    for space in (nested, overridden):
        assert {name: axis.values for name, axis in space.axes.items()} == {
            "model.hidden": [4, 5, 6]
        }


def test_a_methods_parameters_suit_the_fewest_epochs_that_are_searched():
    space = spaces(methods=["curriculum"], epochs=10, space={"epochs": [3, 10]})["curriculum"]
    assert (space.first.training.epochs, max(space.axes["k"].values)) == (10, 3)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.hidden=[16,32]", r"space: \{model.hidden: \[16, 32\]\}"),
        ("learning_rate=[0.1,0.2]", "learning_rate takes one value.*space"),
        ("methods=[{name: gce, params: {q: [0.1]}}]", "q takes one value.*space"),
        ("space.dropout=[0]", "Write model.dropout"),
        ("space.model.dropout=[0,1]", "less than 1"),
        ("space.model.name=[re2,bigru]", "a row of its own"),
        ("space.lambda=[0,1]", "standard: space: Unknown parameter 'lambda'.*its own `space`"),
        ("space.learningrate=[1]", "Did you mean 'learning_rate'"),
        ("space.batch_size={low: 1.5, high: 3}", "whole number"),
        ("space={epochs: [1], training.epochs: [2]}", "spelt in two ways"),
        ("methods=[{name: lexical, space: {epochs: [1]}}]", "would do nothing"),
        ("search={sampler: grid}", "grid needs a list or a `step`"),
        ("search.sampler=tpa", "Did you mean 'tpe'"),
        ("search.sampler=optuna.samplers.Missing", "search.sampler: .*Missing"),
        ("search.sampler=pathlib.Path", "not one of Optuna's samplers"),
        ("search.metric=acuracy", "Did you mean 'accuracy'"),
        ("search={pruner: halving, parallel: 1}", "must exceed 1"),
        ("search.timeout=soon", "search.timeout"),
        ("seeds=[1,1]", "each seed once"),
        ("seeds=[]", "a list such as"),
    ],
)
def test_a_fault_is_named(override, message):
    with pytest.raises(InputError, match=message):
        spaces(override, space={"clip_norm": {"low": 1, "high": 2}})


def test_a_name_that_could_mean_two_things(tmp_path, caplog):
    (file := tmp_path / "own.py").write_text(SHADOWING)
    values = {"weight_decay": [0.25]}
    with pytest.raises(InputError, match=r"method\.weight_decay or training\.weight_decay"):
        spaces(methods=[str(file)], space=values)
    with pytest.raises(InputError, match=r"method\.weight_decay or training\.weight_decay"):
        spaces(methods=[{"name": str(file), "space": values}])
    told = spaces(methods=[str(file)], space={"training.weight_decay": [0.25]})["own"].first
    assert (told.method.weight_decay, told.training.decay) == (0.5, 0.25)


@pytest.mark.slow
def test_trials_train_what_they_record_and_share_one_warm_up(tmp_path):
    curriculum = {"name": "curriculum", "space": {"groups": [2, 3]}}
    spec = tiny_spec(methods=["standard", curriculum], space=SHARED, trials=4, seeds=[5, 2])
    ran, folder = sweep_inline(spec, tmp_path), SweepFolder(tmp_path)
    standard, ordered = (folder.cell(place.cell) for place in folder.manifest().places)
    assert {job.warm_up for job in ran if job.seed == 5} == {None, standard.trials[0].trainings[0]}
    assert ordered.warm_ups[5] == standard.trials[0].trainings[0]
    for trial in (*standard.trials, *ordered.trials):
        recipe = folder.run(trial.trainings[0]).recipe
        trained = recipe["learning_rate"], recipe["model"]["dropout"], recipe["seed"]
        assert trained == (trial.params["learning_rate"], trial.params["model.dropout"], 5)
    assert lnrc.results(tmp_path).seed.tolist() == [5, 2, 5, 2]
    trials = lnrc.trials(tmp_path)
    assert [set(json.loads(each)) for each in trials.params[3:5]] == [
        {*SHARED},
        {*SHARED, "groups"},
    ]
    assert not any("test" in column for column in trials)


def test_the_fair_preset_searches_every_method_alike():
    spec = load_spec("fair")
    tiny = dict.fromkeys(spec.datasets, load_spec(tiny_spec()).datasets["tiny"])
    cells = make_plan(spec.model_copy(update={"datasets": tiny})).cells.values()
    assert len(cells) == 47
    assert all(cell.space.axes.keys() >= SHARED.keys() for cell in cells)
