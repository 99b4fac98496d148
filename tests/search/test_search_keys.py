"""`start`, `patience`, `when`, a sampler's arguments, `from`, ties, and trials that fail."""

import json

import pytest

import lnrc
from lnrc.config.spec_file import load_spec
from lnrc.search.study import make_sampler
from lnrc.store.folder import SweepFolder
from lnrc.store.results import read_results
from tests.support import (
    sample_rows,
    sweep_in_any_order,
    sweep_inline,
    tiny_spec,
    untimed,
    write_pairs,
)

RATES = {"learning_rate": {"low": 0.001, "high": 0.03, "log": True}}
WHEN = {
    "optimiser": ["adam", "nesterov"],
    "weight_decay": {"values": [0.1, 0.2], "when": {"optimiser": ["nesterov"]}},
}


def tried(folder, method=None):
    trials = lnrc.trials(folder)
    rows = trials if method is None else trials[trials.method == method]
    return [json.loads(each) for each in rows.params]


def test_start_points_come_after_the_default_and_a_stored_one_costs_nothing(tmp_path):
    sweep_inline(tiny_spec(space={"learning_rate": [0.01, 0.004]}, trials=2), tmp_path)
    search = {"start": [{"learning_rate": 0.004}, {"learning_rate": 0.02}]}
    ran = sweep_inline(tiny_spec(space=RATES, search=search, trials=3), tmp_path)
    assert [each["learning_rate"] for each in tried(tmp_path)] == [0.01, 0.004, 0.02]
    assert [job.config.training.learning_rate for job in ran if not job.for_weights] == [0.02]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"search": {"start": [{"learning_rate": 0.5}]}}, "is not in the space"),
        ({"search": {"start": [{"clip_norm": 1}]}}, "clip_norm is not searched"),
        ({"search": {"sampler": {"name": "tpe", "multivariat": True}}}, "multivariat"),
        ({"methods": [{"name": "gce", "from": "other"}]}, "Unknown row 'other'"),
        ({"space": {"clip_norm": {"values": [1], "when": {"optimizer": "adam"}}}}, "optimiser"),
        ({"space": {"clip_norm": {"values": [1], "when": {"clip_norm": 1}}}}, "one another"),
        ({"space": {"weight_decay": WHEN["weight_decay"]}}, "never holds"),
        ({"space": WHEN | {"optimiser": ["adam", "adamw"]}}, "never holds"),
        ({"space": WHEN, "search": {"start": {"weight_decay": 0.1}}}, "does not exist"),
        (
            {
                "space": WHEN,
                "methods": [
                    "standard",
                    {
                        "from": "standard",
                        "label": "b",
                        "space": {"clip_norm": WHEN["weight_decay"]},
                    },
                ],
            },
            "which standard searches",
        ),
        (
            {
                "space": {"epochs": [1]},
                "methods": ["standard", {"name": "curriculum", "from": "standard"}],
            },
            "from standard: k is 2",
        ),
    ],
)
def test_a_faulty_key_is_named(tmp_path, changes, message):
    with pytest.raises(lnrc.InputError, match=message):
        sweep_inline(tiny_spec(space=RATES, trials=3) | changes, tmp_path)


@pytest.mark.parametrize("sampler", ["tpe", "random"])
def test_patience_ends_a_search_after_that_many_trials_with_no_gain(tmp_path, sampler):
    spec = tiny_spec(space=RATES, trials=40, search={"patience": 3, "sampler": sampler})
    ran = sweep_in_any_order(spec, tmp_path, workers=4)
    values = lnrc.trials(tmp_path).value
    assert len(ran) == len(values) == values.idxmax() + 1 + 3
    assert lnrc.status(tmp_path).complete


def test_a_conditional_parameter_exists_only_when_its_condition_holds(tmp_path):
    ran = sweep_inline(tiny_spec(space=WHEN, trials=9), tmp_path)
    assert sorted(tried(tmp_path), key=str) == [
        {"optimiser": "adam"},
        {"optimiser": "nesterov", "weight_decay": 0.1},
        {"optimiser": "nesterov", "weight_decay": 0.2},
    ]
    assert sorted(job.config.training.decay for job in ran) == [0, 0.1, 0.2]
    assert "weight_decay" in lnrc.report(tmp_path).read_text()


def test_a_samplers_arguments_reach_it():
    spec = load_spec(tiny_spec(search={"sampler": "tpe"}), "search.sampler.n_startup_trials=7")
    assert make_sampler(spec.search, 0)._n_startup_trials == 7
    listed = {"name": "optuna.samplers.GridSampler", "search_space": {"q": [0.1, 0.2]}}
    assert (
        len(make_sampler(load_spec(tiny_spec(search={"sampler": listed})).search, 0)._all_grids)
        == 2
    )


def test_a_row_from_another_is_told_the_true_rate_only_if_it_is_marked(tmp_path):
    rows = [
        "forward",
        {"from": "forward", "label": "own", "params": {"rho": 0.05}},
        {"name": "forward", "label": "searched", "space": {"rho": [0.1]}},
        {"from": "searched", "label": "then", "training": {"swap_pairs": True}},
    ]
    sweep_inline(tiny_spec(methods=rows, noise_rates=[{"negative": 0, "positive": 0.4}]), tmp_path)
    assert lnrc.results(tmp_path).rho.tolist() == [0.2, 0.05, 0.1, 0.1]
    assert lnrc.results(tmp_path)["skew"].fillna(0).tolist() == [0.2, 0, 0, 0]
    told = [place.told_noise_rate for place in SweepFolder(tmp_path).manifest().places]
    assert told == [True, False, False, False]


def test_a_row_from_a_plug_in_may_search_what_that_fixed_or_left_unset(tmp_path):
    (tmp_path / "capped.py").write_text(
        "import torch\nfrom lnrc.plugin import Loss\n"
        "class Capped(Loss):\n    name = 'capped'\n    cap: float | None = None\n"
        "    def losses(self, logits, labels):\n"
        "        each = torch.nn.functional.cross_entropy(logits, labels, reduction='none')\n"
        "        return each.clamp(max=self.cap or 99)\n"
    )
    rows = [
        {"name": str(tmp_path / "capped.py"), "space": {"cap": [5.0]}},
        {"from": "capped", "label": "b", "training": {"clip_norm": 3}},
        {"from": "b", "label": "c", "space": {"clip_norm": [4]}},
    ]
    sweep_inline(tiny_spec(methods=rows), tmp_path / "out")
    found = lnrc.results(tmp_path / "out")
    assert (found.cap.tolist(), found.clip_norm.tolist()) == ([5] * 3, [10, 3, 4])


def test_a_row_from_another_changes_one_thing(tmp_path):
    ablation = {"from": "curriculum", "label": "no order", "params": {"order": "random"}}
    space = {"learning_rate": [1e-9, 0.02], "model.dropout": [0.2, 0]}
    rows = [{"name": "curriculum", "space": {"groups": [2]}}, ablation]
    spec = tiny_spec(methods=rows, space=space, learning_rate=1e-9, trials=4, epochs=4)
    sweep_inline(spec, tmp_path)
    columns = ["order", "groups", "learning_rate", "model.dropout"]
    winner, changed = lnrc.results(tmp_path)[columns].to_dict("records")
    assert (winner["learning_rate"], winner["groups"]) == (0.02, 2)
    assert changed == winner | {"order": "random"}
    assert sweep_inline(spec, tmp_path) == []
    assert lnrc.dry_run(spec, out=tmp_path).to_train == 0
    sweep_inline(spec | {"trials": 1}, tmp_path)
    assert lnrc.results(tmp_path).learning_rate.tolist() == [1e-9, 1e-9]


@pytest.mark.parametrize("pruner", ["none", "halving"])
@pytest.mark.slow
def test_trials_that_tie_are_ranked_by_log_loss_whatever_their_order(tmp_path, pruner):
    rows = [(a, b, int(n % 10 == 0)) for n, (a, b, _) in enumerate(sample_rows()[:300])]
    data = {"a": {"train": write_pairs(tmp_path / "a.csv", rows), "vector_size": 8}}
    search = {"sampler": "grid", "pruner": pruner, "selection": "labels"}
    rates, winners = [0.01, 0.012, 0.014, 0.016, 0.018, 0.02], set()
    for n, order in enumerate((rates, rates[::-1], rates[3:] + rates[:3])):
        space = {"learning_rate": order}
        spec = tiny_spec(datasets=data, space=space, search=search, trials=6, noise_rates=[0])
        spec["learning_rate"] = order[0]
        sweep_inline(spec, tmp_path / str(n))
        assert lnrc.trials(tmp_path / str(n)).value.nunique() == 1
        winners |= {*lnrc.results(tmp_path / str(n)).learning_rate}
    assert len(winners) == 1


@pytest.mark.parametrize("pruner", ["none", "halving"])
def test_a_failed_trial_is_listed_and_the_others_finish(tmp_path, pruner, call):
    space = {"learning_rate": [0.01, 0.02, 0.03, 0.04, 0.05]}
    spec = tiny_spec(space=space, trials=5, search={"pruner": pruner}, epochs=4)
    sweep_inline(spec, tmp_path, fails=lambda job: job.config.training.learning_rate == 0.03)
    trials = lnrc.trials(tmp_path).set_index("learning_rate")
    assert (trials.state[0.03], "Planted fault" in trials.error[0.03]) == ("failed", True)
    assert trials.drop(0.03).value.notna().tolist() == [True] * 4
    status = lnrc.status(tmp_path)
    (cell,) = status.cells
    assert (status.complete, cell.state, cell.failed) == (False, "incomplete", 1)
    assert cell.done + cell.pruned == 4
    assert f"trial {trials.trial[0.03]} (learning_rate=0.03)" in call("status", tmp_path)[1]
    sweep_inline(spec, tmp_path)
    assert lnrc.status(tmp_path).complete


@pytest.mark.slow
@pytest.mark.parametrize("pruner", ["none", "halving"])
def test_with_every_key_choices_depend_on_neither_workers_nor_interruptions(tmp_path, pruner):
    search = {
        "start": [{"learning_rate": 0.02}],
        "patience": 4,
        "sampler": {"name": "tpe", "n_startup_trials": 2},
        "metric": "average_precision",
        "pruner": pruner,
        "parallel": 3,
    }
    rows = ["gce", {"from": "gce", "label": "then", "space": {"q": [0.5, 0.9]}}]
    spec = tiny_spec(methods=rows, space=RATES | WHEN, search=search, trials=12, seeds=2, epochs=4)
    sweep_in_any_order(spec, tmp_path / "one", workers=1)
    for seed, stop_after in enumerate((3, 7, None)):
        sweep_in_any_order(spec, tmp_path / "two", workers=2, seed=seed, stop_after=stop_after)
    for read in (lnrc.results, lnrc.trials):
        assert untimed(tmp_path / "two", read).equals(untimed(tmp_path / "one", read))


def test_a_row_may_be_searched_in_one_cell_and_take_that_winner_to_the_others(tmp_path):
    small = tiny_spec()["datasets"]["tiny"] | {"train_size": 60}
    start = {"dataset": "tiny", "noise_rate": 0.3}
    rows = [
        {"name": "forward", "from": start, "space": {"learning_rate": [0.03, 0.1]}},
        {"name": "curriculum", "from": start},
        {"from": {"row": "curriculum", "dataset": "tiny"}, "label": "same"},
    ]
    datasets = {"small": small} | tiny_spec()["datasets"]
    sweep_inline(
        tiny_spec(datasets=datasets, methods=rows, noise_rates=[0.1, 0.3], trials=2), tmp_path
    )
    searched = lnrc.trials(tmp_path).query("trial > 0")
    assert searched[["dataset", "noise_rate"]].to_numpy().tolist() == [["tiny", 0.3]] * 2
    results = lnrc.results(tmp_path)
    forward = results.query("method == 'forward'")
    assert forward.learning_rate.nunique() == 1
    assert forward.rho.tolist() == [0.1, 0.3, 0.1, 0.3]
    assert results.query("method != 'forward'").params.nunique() == 1
    for result in read_results(SweepFolder(tmp_path)):
        assert all(run.recipe["noise_rate"] == result.place.noise.rate for run in result.warm_ups)
