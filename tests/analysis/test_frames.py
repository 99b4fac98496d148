import json
import shutil

import pandas as pd
import pytest

import lnrc
from lnrc.analysis.frames import with_parameters
from tests.support import ROOT, sweep_inline, tiny_spec

WIDE = {"name": "standard", "label": "=wide", "model": {"hidden": 12}, "training": {"epochs": 3}}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    spec = tiny_spec(
        methods=["gce", WIDE],
        space={"learning_rate": {"low": 0.001, "high": 0.1}},
        search={"pruner": "halving"},
        trials=4,
        seeds=2,
        epochs=4,
    )
    sweep_inline(spec, folder := tmp_path_factory.mktemp("frames"))
    lnrc.report(folder)
    return folder


def test_results_are_the_files_rows_with_a_column_for_each_setting(swept):
    frame, file = lnrc.results(swept), pd.read_csv(swept / "results.csv")
    assert [*frame.columns[: len(file.columns)]] == [*file.columns]
    assert frame.test_accuracy.tolist() == pytest.approx(file.test_accuracy.tolist())
    assert frame.method.tolist() == ["gce", "gce", "=wide", "=wide"]
    assert file.method.tolist()[2] == "'=wide"
    assert frame["model.hidden"].tolist() == [8, 8, 12, 12]
    assert frame.epochs.tolist() == [4, 4, 3, 3]
    assert frame.q.notna().tolist() == [True, True, False, False]
    assert frame.learning_rate[0] == json.loads(file.params[0])["learning_rate"]
    assert "model.hidden=12, epochs=3" in (swept / "report/index.html").read_text()


def test_history_has_every_epoch_of_every_trial_and_of_the_winners_other_seed(swept):
    trials, history = lnrc.trials(swept), lnrc.history(swept)
    assert "pruned" in set(trials.state)
    first = history.query("seed == 0").groupby(["method", "trial"], sort=False)
    assert first.epoch.max().tolist() == trials.epochs.tolist()
    assert first.selection_score.max().tolist() == trials.value.tolist()
    assert first.learning_rate.first().tolist() == trials.learning_rate.tolist()
    assert history.query("seed == 1").epoch.tolist() == [1, 2, 3, 4, 1, 2, 3]
    assert not [name for name in (*trials, *history) if "test" in name]


def test_the_clean_and_the_flipped_accuracy_make_up_the_training_accuracy(swept):
    history = lnrc.history(swept)
    whole = 0.8 * history.clean_accuracy + 0.2 * history.flipped_accuracy
    assert whole.tolist() == pytest.approx(history.train_accuracy.tolist())


def test_the_precision_of_kept_pairs_is_the_clean_share_until_a_method_leaves_some_out(tmp_path):
    sweep_inline(tiny_spec(methods=["standard", "co-teaching"], epochs=4), tmp_path)
    precision = lnrc.history(tmp_path).groupby("method").kept_precision.agg(list)
    assert precision["standard"] == pytest.approx([0.8] * 4)
    assert precision["co-teaching"][-1] != pytest.approx(0.8)


def test_a_parameter_with_a_columns_name_does_not_replace_it():
    frame = with_parameters(pd.DataFrame({"seed": [1], "params": ['{"seed": 5}']}))
    assert (frame.seed[0], frame.params_seed[0]) == (1, 5)


def test_a_folder_of_the_first_release_gives_what_it_has(tmp_path):
    folder = shutil.copytree(ROOT / "tests/store/format1", tmp_path / "old")
    released = pd.read_csv(folder / "results.csv")
    assert lnrc.results(folder).test_accuracy.tolist() == pytest.approx([*released.test_accuracy])
    assert set(lnrc.trials(folder).method) == set(released.method)
    history = lnrc.history(folder)
    assert history.dev_accuracy.notna().all()
    assert history.learning_rate.isna().all()
    assert set(history.method) == set(released.method)
