"""What a sweep trains and chooses. The jobs run in this process; `test_ray_tune` adds Ray."""

import json

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend

import lnrc
from lnrc.config.spec_file import load_spec
from lnrc.search.plan import make_plan
from lnrc.search.scheduler import Scheduler
from lnrc.store.folder import SweepFolder
from tests.support import sample_rows, sweep_inline, tiny_spec, untimed, write_pairs


def test_the_standard_cell_is_the_warm_up_and_a_repeat_trains_nothing(tmp_path):
    spec = tiny_spec(methods=["curriculum", "standard"], trials=4, seeds=2)
    ran = sweep_inline(spec, tmp_path)
    warm_ups = {job.seed: job.key for job in ran if job.is_warm_up}
    assert len({job.key for job in ran}) == len(ran) == lnrc.status(tmp_path).trainings
    assert sorted(warm_ups) == [0, 1]
    assert all(job.warm_up == warm_ups[job.seed] for job in ran if job.config.method.needs_warm_up)
    assert sweep_inline(spec, tmp_path) == []


@pytest.mark.slow
def test_the_winner_has_the_best_dev_accuracy_and_optuna_holds_every_trial(tmp_path):
    data = {"more": {"source": "synthetic", "train_size": 400, "vector_size": 16}}
    sweep_inline(tiny_spec(datasets=data, methods=["gce"], trials=5, epochs=4), tmp_path)
    storage = optuna.storages.JournalStorage(JournalFileBackend(str(tmp_path / "studies.log")))
    study = optuna.load_study(study_name=None, storage=storage)
    assert len(study.trials) == 5
    assert study.trials[0].params == {"q": 0.7, "kappa": 0, "warm_up": 2}
    assert len({trial.value for trial in study.trials}) > 1
    assert untimed(tmp_path).selection_score.tolist() == pytest.approx([study.best_value])


@pytest.mark.slow
def test_scrambled_test_labels_change_no_choice(tmp_path):
    rows, found = sample_rows(), []
    train = write_pairs(tmp_path / "train.csv", rows[:150])
    for flip in (0, 1):
        scrambled = [(a, b, y ^ (flip & i % 3 > 0)) for i, (a, b, y) in enumerate(rows[150:200])]
        test = write_pairs(tmp_path / "test.csv", scrambled)
        data = {"mine": {"train": train, "test": test, "dev_size": 50, "vector_size": 8}}
        spec = tiny_spec(datasets=data, methods=["gce", "curriculum"], trials=5, epochs=3)
        sweep_inline(spec, tmp_path / "out")
        found.append(untimed(tmp_path / "out"))
    chosen = ["params", "best_epoch", "dev_accuracy"]
    assert found[0][chosen].equals(found[1][chosen])
    assert found[0].best_epoch.max() > 1
    assert not found[0].test_accuracy.equals(found[1].test_accuracy)


@pytest.mark.slow
def test_a_stopped_or_extended_sweep_ends_as_an_unbroken_one(tmp_path):
    spec = tiny_spec(methods=["noise-layer", "curriculum"], trials=6, seeds=2)
    unbroken = sweep_inline(spec, tmp_path / "a")
    ran = sweep_inline(spec | {"trials": 2, "seeds": 1, "methods": ["noise-layer"]}, tmp_path / "b")
    ran += sweep_inline(spec, tmp_path / "b", stop_after=3)
    assert lnrc.status(tmp_path / "b").cells_done == 0
    ran += sweep_inline(spec, tmp_path / "b")
    assert sorted(job.key for job in ran) == sorted(job.key for job in unbroken)
    assert untimed(tmp_path / "a").equals(untimed(tmp_path / "b"))


def test_an_edited_row_reruns_only_its_data_set(tmp_path):
    files = {name: write_pairs(tmp_path / name, sample_rows()[:60]) for name in "ab"}
    spec = tiny_spec(datasets={k: {"train": v, "vector_size": 8} for k, v in files.items()})
    sweep_inline(spec, tmp_path / "out")
    write_pairs(files["b"], [("another", "row", 1), *sample_rows()[1:60]])
    assert [job.dataset for job in sweep_inline(spec, tmp_path / "out")] == ["b"]


def test_three_values_and_ten_trials_make_three_trainings(tmp_path):
    spec = tiny_spec(methods=[{"name": "gce", "space": {"q": [0.2, 0.5, 1]}}], trials=10)
    assert sorted(job.config.method.q for job in sweep_inline(spec, tmp_path)) == [0.2, 0.5, 1]


def test_a_failed_warm_up_fails_its_cells_only_and_is_tried_again(tmp_path):
    spec = tiny_spec(methods=["standard", "gce", "forward", "curriculum"])
    sweep_inline(spec, tmp_path, fails=lambda job: job.is_warm_up)
    status = lnrc.status(tmp_path)
    assert (status.cells_done, status.cells_failed, status.complete) == (2, 2, False)
    assert str(status.failures).count("Planted fault") == 2
    assert len(sweep_inline(spec, tmp_path)) == 2
    assert lnrc.status(tmp_path).complete


def test_a_cell_whose_trials_all_diverge_fails(tmp_path):
    sweep_inline(tiny_spec(methods=["standard", "curriculum"], learning_rate=1e30), tmp_path)
    reasons = lnrc.status(tmp_path).failures.values()
    assert ["diverged" in reason for reason in reasons] == [True, True]


def started(spec, folder):
    spec = spec | {"search": spec.get("search", {}) | {"selection": "labels"}}
    schedule = Scheduler(make_plan(load_spec(spec)).cells, SweepFolder(folder))
    return schedule, list(iter(schedule.start_next, None))


def test_warm_ups_go_first_and_then_the_longest(tmp_path):
    unwarmed = {"name": "curriculum", "params": {"lambda": 0, "groups": 5}}
    _, jobs = started(tiny_spec(methods=["gce", "co-teaching", unwarmed, "standard"]), tmp_path)
    assert [job.label for job in jobs] == ["standard", "curriculum", "co-teaching", "gce"]


@pytest.mark.parametrize(
    ("changes", "at_once"),
    [
        ({"methods": ["gce"], "seeds": 4}, 4),
        ({"methods": [{"name": "gce", "space": {"q": [0.1, 0.3, 0.5, 0.7, 0.9]}}], "trials": 5}, 5),
        ({"methods": ["noise-layer"], "trials": 8}, 3),
    ],
)
def test_seeds_and_points_that_need_no_score_fill_the_slots_of_one_cell(tmp_path, changes, at_once):
    assert len(started(tiny_spec(**changes), tmp_path)[1]) == at_once


def test_a_lost_job_is_given_up_only_if_it_gets_no_further(tmp_path):
    schedule, (job,) = started(tiny_spec(), tmp_path)
    for got_further in (False, False, True, False):
        schedule.running[job.key].has_saved_an_epoch = got_further
        schedule.lose(job, "")
        assert schedule.start_next() == job
    schedule.lose(job, "")
    assert schedule.finished
    assert schedule.failed


def test_a_diverged_trial_cannot_win(tmp_path):
    spec = tiny_spec(methods=[{"name": "noise-layer", "space": {"gain": [1e-30, 1e39]}}], trials=2)
    sweep_inline(spec, tmp_path)
    (cell,) = (json.loads(path.read_text()) for path in tmp_path.glob("cells/*"))
    assert [trial["value"] is None for trial in cell["trials"]] == [False, True]
    assert cell["choice"]["params"]["gain"] == 1e-30


def test_a_torn_journal_is_written_anew(tmp_path):
    spec = tiny_spec(methods=["gce"], trials=2)
    sweep_inline(spec, tmp_path)
    (tmp_path / "studies.log").write_bytes((tmp_path / "studies.log").read_bytes()[:-20])
    assert sweep_inline(spec, tmp_path) == []
    storage = optuna.storages.JournalStorage(JournalFileBackend(str(tmp_path / "studies.log")))
    assert len(optuna.load_study(study_name=None, storage=storage).trials) == 2


def test_the_default_is_trained_on_the_other_seeds_too_and_the_forecast_counts_that(tmp_path):
    space, search = {"learning_rate": [0.03, 3.0]}, {"metric": "log_loss", "selection": "labels"}
    row = {"name": "curriculum", "space": space}
    spec = tiny_spec(methods=[row], learning_rate=3.0, trials=2, seeds=3, search=search)
    # Two trials, two more seeds of the winner and of the default, and three warm-ups.
    assert lnrc.dry_run(spec, out=tmp_path).to_train == 9
    assert len(sweep_inline(spec | {"search": search | {"test_default": False}}, tmp_path)) == 7
    assert "is not known" in lnrc.report(tmp_path).read_text()
    more = [(job.seed, job.config.training.learning_rate) for job in sweep_inline(spec, tmp_path)]
    assert sorted(more) == [(1, 3.0), (2, 3.0)]
    lnrc.report(tmp_path, keep=tmp_path / "kept")
    assert "on 2 seeds that the search did not" in lnrc.report(tmp_path / "kept").read_text()
