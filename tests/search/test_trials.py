"""Samplers, pruning and time limits, and that no choice depends on timing or on test labels."""

import json

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend

import lnrc
from lnrc.config.spec_file import load_spec
from lnrc.execution.dispatcher import Dispatcher
from lnrc.methods.learner import Learner
from lnrc.search import scheduler
from lnrc.search.halving import survivors
from lnrc.search.plan import make_plan
from lnrc.store.cells import Trial
from lnrc.store.folder import SweepFolder
from lnrc.utils.metrics import METRICS
from tests.support import (
    reported,
    sample_rows,
    sweep_in_any_order,
    sweep_inline,
    tiny_spec,
    write_pairs,
)

RATES = {"learning_rate": {"low": 0.001, "high": 0.1, "log": True}}
HALVING = {"pruner": "halving"}


def spec_of(trials=9, **changes):
    return tiny_spec(**{"space": RATES, "epochs": 4, "batch_size": 80, "trials": trials} | changes)


def records(folder):
    stored = SweepFolder(folder)
    return [stored.cell(place.cell) for place in stored.manifest().places]


def choices(folder):
    return [
        ([t.model_dump(exclude={"seconds"}) for t in record.trials], record.choice)
        for record in records(folder)
    ]


def test_the_better_half_survives_and_so_does_the_default():
    values = {0: 0.1, 1: 0.9, 2: None, 3: 0.5, 4: 0.5}

    def surviving(values, metric):
        return survivors(
            {n: Trial(params={}, state="complete", value=each) for n, each in values.items()},
            metric,
        )

    assert surviving(values, "accuracy") == [0, 1, 3]
    assert surviving(values, "log_loss") == [0, 3]
    assert surviving({9: 0.2, 10: 0.3, 11: 0.1}, "auc") == [10]


@pytest.mark.slow
def test_halving_carries_survivors_on_and_serves_no_pruned_run(tmp_path):
    whole, halved = tmp_path / "whole", tmp_path / "halved"
    search = {"sampler": "random", "metric": "log_loss"}
    sweep_inline(spec_of(search=search), whole)
    sweep_inline(spec_of(search=search | HALVING), halved)
    (full,), (cut,) = records(whole), records(halved)
    # Worked out from the whole curves: 4 of 9 go on after one epoch, and half of those after two.
    alive, epochs = list(range(9)), [4] * 9
    for rung in (1, 2):
        ranked = sorted(alive, key=lambda n: min(full.trials[n].curve[:rung]))
        alive = {0, *ranked[: len(ranked) // 2]}
        for number in set(ranked) - alive:
            epochs[number] = rung
    assert [t.curve for t in cut.trials] == [
        t.curve[:n] for t, n in zip(full.trials, epochs, strict=True)
    ]
    trials = lnrc.trials(halved)
    assert trials.state.tolist() == ["complete" if n == 4 else "pruned" for n in epochs]
    assert trials.examples_seen.tolist() == [80 * n for n in epochs]
    assert lnrc.status(halved).trainings == epochs.count(4)
    assert not list(halved.glob("checkpoints/*"))
    storage = optuna.storages.JournalStorage(JournalFileBackend(str(halved / "studies.log")))
    published = optuna.load_study(study_name=None, storage=storage).trials
    assert [t.state.name.lower() for t in published] == trials.state.tolist()
    assert [len(t.intermediate_values) for t in published] == epochs

    assert sweep_inline(spec_of(search=search | HALVING), halved) == []
    assert len(sweep_inline(spec_of(search=search), halved)) == 9 - epochs.count(4)
    assert choices(halved) == choices(whole)
    assert all(job.for_weights for job in sweep_inline(spec_of(search=search | HALVING), whole))
    assert [trial.epochs for trial in records(whole)[0].trials] == epochs


def test_a_survivor_trains_no_epoch_twice(tmp_path, monkeypatch):
    begun = []
    monkeypatch.setattr(Learner, "begin_epoch", lambda self, epoch: begun.append(epoch))
    sweep_inline(spec_of(search=HALVING), tmp_path)
    assert len(begun) == sum(trial.epochs for trial in records(tmp_path)[0].trials) <= 0.6 * 36


def test_a_pruned_trial_that_is_another_cells_warm_up_is_finished_for_it(tmp_path):
    rates = [0.01, 1e-7, 2e-7, 3e-7]
    rows = [{"name": "standard", "space": {"learning_rate": rates}}] + [
        {"name": "curriculum", "label": str(r), "space": {}, "training": {"learning_rate": r}}
        for r in rates[1:]
    ]
    sweep_inline(spec_of(space=None, methods=rows, search=HALVING), tmp_path)
    standard, *others = records(tmp_path)
    pruned = {trial.trainings[0] for trial in standard.trials if trial.state == "pruned"}
    assert pruned
    assert pruned <= {record.warm_ups[0] for record in others}
    assert lnrc.status(tmp_path).complete


@pytest.mark.parametrize(
    "search",
    [
        {"parallel": 3},
        {"parallel": 4, "seeds": 2, **HALVING},
        {"sampler": "qmc"},
        {"sampler": "optuna.samplers.NSGAIISampler", "parallel": 2},
    ],
)
@pytest.mark.slow
def test_choices_depend_on_neither_the_workers_nor_a_stop(tmp_path, search):
    spec = spec_of(search=search, epochs=2)
    sweep_in_any_order(spec, tmp_path / "one", workers=1)
    sweep_in_any_order(spec, tmp_path / "many", workers=5, stop_after=6)
    sweep_in_any_order(spec, tmp_path / "many", workers=2, seed=1)
    assert choices(tmp_path / "one") == choices(tmp_path / "many")
    assert len({json.dumps(t.params) for t in records(tmp_path / "one")[0].trials}) == 9


@pytest.mark.parametrize(
    ("search", "at_once"),
    [({}, 3), ({"parallel": 2}, 2), ({"parallel": 8}, 8), ({"sampler": "qmc"}, 20), (HALVING, 9)],
)
def test_how_many_trials_start_at_once_and_who_is_told_of_parallel(
    tmp_path, caplog, search, at_once
):
    caplog.set_level("INFO", "lnrc")
    spec = spec_of(20, search=search | {"selection": "labels"})
    plan, folder = make_plan(load_spec(spec)), SweepFolder(tmp_path)
    dispatcher = Dispatcher(scheduler.Scheduler(plan.cells, folder), folder, [])
    assert len(list(iter(dispatcher.next_job, None))) == at_once
    dispatcher.note_idle_slots()
    assert ("search.parallel" in caplog.text) == (not search)


@pytest.mark.parametrize("sampler", ["grid", "optuna.samplers.BruteForceSampler"])
def test_a_grid_is_covered_once(tmp_path, sampler):
    space = {"model.hidden": [4, 8], "weight_decay": {"low": 0, "high": 0.2, "step": 0.1}}
    ran = sweep_inline(spec_of(space=space, epochs=1, search={"sampler": sampler}), tmp_path)
    points = sorted((job.config.model.hidden, job.config.training.decay) for job in ran)
    assert points == [(hidden, decay) for hidden in (4, 8) for decay in (0, 0.1, 0.2)]


def test_a_trials_value_is_the_mean_over_its_seeds(tmp_path):
    sweep_inline(spec_of(2, search={"seeds": 3, "metric": "auc"}, seeds=[4]), tmp_path)
    for trial in records(tmp_path)[0].trials:
        runs = [SweepFolder(tmp_path).run(key) for key in trial.trainings]
        assert [run.recipe["seed"] for run in runs] == [4, 5, 6]
        best = [max(epoch.expected["auc"] for epoch in run.epochs) for run in runs]
        assert trial.value == pytest.approx(sum(best) / 3)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.slow
def test_scrambled_test_labels_change_no_choice_under_pruning(tmp_path, metric):
    rows, found = sample_rows(), []
    train = write_pairs(tmp_path / "train.csv", rows[:120])
    for flip in (0, 1):
        scrambled = [(a, b, y ^ (flip & i % 3 > 0)) for i, (a, b, y) in enumerate(rows[150:180])]
        test = write_pairs(tmp_path / "test.csv", scrambled)
        data = {"mine": {"train": train, "test": test, "dev_size": 40, "vector_size": 8}}
        search = {"metric": metric, "parallel": 3, **HALVING}
        sweep_inline(spec_of(6, datasets=data, search=search), tmp_path / "out")
        (record,) = records(tmp_path / "out")
        winner = SweepFolder(tmp_path / "out").run(record.choice.trainings[0])
        trials = [(trial.params, trial.state, trial.value) for trial in record.trials]
        found.append(((trials, record.choice.params, winner.best_epoch), winner.test))
    assert found[0][0] == found[1][0]
    assert found[0][1] != found[1][1]


def test_after_the_timeout_the_best_so_far_go_on_to_their_seeds(tmp_path, monkeypatch):
    class Clock:
        """A minute passes with each finished run."""

        def monotonic():
            return 60 * len(list(tmp_path.glob("trainings/*.json")))

    monkeypatch.setattr(scheduler, "time", Clock)
    spec = spec_of(methods=["standard", "forward"], seeds=2, epochs=1, search={"timeout": "3.5m"})
    assert len(sweep_inline(spec, tmp_path)) == 4 + 2 + 2
    assert reported(tmp_path, "trials").trial.tolist() == [0, 1, 0, 1]
    assert "time limit" in (tmp_path / "report/table1.md").read_text()
    assert lnrc.status(tmp_path).complete
    assert sweep_inline(spec, tmp_path) == []
    sweep_inline(spec | {"search": {}}, tmp_path, stop_after=1)
    assert lnrc.status(tmp_path).cells_done == 0


def test_a_trial_that_raises_or_diverges_is_listed_as_failed(tmp_path):
    spec = spec_of(space={"learning_rate": [0.01, 0.02, 1e30]}, search={"sampler": "grid"})
    sweep_inline(spec, tmp_path, fails=lambda job: job.config.training.learning_rate == 0.02)
    assert "failed" in lnrc.trials(tmp_path).state.tolist()
    sweep_inline(spec, tmp_path)
    states = {t.params["learning_rate"]: t.state for t in records(tmp_path)[0].trials}
    assert states == {0.01: "complete", 0.02: "complete", 1e30: "diverged"}
