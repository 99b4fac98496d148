"""A threshold for each aim, against the true labels, and the baseline that a model must beat."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import lnrc
from lnrc.shipping.thresholds import best_threshold
from tests.support import (
    LOCAL,
    SHARED,
    flipped_rows,
    needs_shared,
    sample_rows,
    tiny_spec,
    write_pairs,
)

COLUMNS = ["q1", "q2", "label"]
NOISY = pd.DataFrame(flipped_rows(2500, 0.2)[0], columns=COLUMNS)
CLEAN = pd.DataFrame(sample_rows()[2500:], columns=COLUMNS)
LEXICAL = {"method": "lexical", "vector_size": 8}


def test_for_calibrated_scores_each_metrics_threshold_is_the_one_of_theory():
    chances = expit(np.random.RandomState(0).normal(-2, 1.5, 20_000))
    found = [best_threshold(chances, chances, m) for m in (None, "balanced_accuracy", "f1")]
    called = chances >= found[2]
    half_the_best_f1 = chances[called].sum() / (called.sum() + chances.sum())
    assert found == pytest.approx([0.5, chances.mean(), half_the_best_f1], abs=0.02)


@pytest.mark.slow
def test_a_target_is_met_on_the_true_labels_and_can_be_set_again(tmp_path, call):
    with pytest.raises(lnrc.LnrcError, match="checked pairs"):
        lnrc.train(NOISY, out=tmp_path / "m", target_precision=0.9, **LEXICAL)
    assert not (tmp_path / "m").exists()
    done = lnrc.train(NOISY, out=tmp_path / "m", target_recall=0.7, test=CLEAN, **LEXICAL)
    found = lnrc.predict(tmp_path / "m", CLEAN)
    assert done.test.recall > 0.7
    assert done.test.average_precision > done.baseline.test.average_precision

    checked = write_pairs(tmp_path / "checked.csv", sample_rows()[2500:2800])
    code, out, _ = call("threshold", "m", checked, "--target-recall", 0.9, "--json")
    again, said = lnrc.predict("m", CLEAN), json.loads(out)
    assert (code, said["against"]) == (0, "300 checked pairs")
    recalled = again.predicted_label[CLEAN.label == 1]
    assert recalled.loc[:299].mean() == pytest.approx(said["reached"][0])
    assert 0.9 <= said["reached"][1] < recalled.loc[300:].mean() < 0.98
    assert again.probability.tolist() == pytest.approx(found.probability.tolist(), abs=1e-5)
    assert "95% interval" in call("threshold", "m", checked, "--target-precision", 0.7)[1]
    assert call("threshold", "m", checked, "--metric", "f1", "--target-recall", 0.9)[0] == 2


@needs_shared
@pytest.mark.slow
def test_hard_pairs_are_not_taken_for_noisier_matches(tmp_path):
    pairs = pd.read_csv(SHARED / "data/qqp/train.csv.gz").sample(2000, random_state=1)
    pairs["is_duplicate"] ^= np.random.RandomState(1).permutation(2000) < 400
    rates = lnrc.train(pairs, method="lexical", out=tmp_path).estimated_noise_rates
    assert rates == pytest.approx([0.2, 0.2], abs=0.05)


@needs_shared
@pytest.mark.slow
def test_a_models_own_errors_on_real_pairs_do_not_pass_for_precision(tmp_path):
    pairs = pd.read_csv(SHARED / "data/qqp/train.csv.gz")[20_000:23_000]
    with pytest.raises(lnrc.LnrcError, match="nothing is saved"):
        lnrc.train(pairs, target_precision=0.9, out=tmp_path, **LEXICAL)


@pytest.mark.slow
def test_a_model_that_is_clearly_behind_the_cosine_is_not_shipped(tmp_path, caplog):
    untrained = ["learning_rate=1e-9", "model.hidden=2"]
    options = {"method": "standard", "epochs": 1, "vector_size": 8, "out": tmp_path / "m"}
    done = lnrc.train(CLEAN[:300], untrained, dev=CLEAN[300:1300], **options)
    assert (done.method, "clearly behind" in caplog.text) == ("the TF-IDF cosine", True)
    assert done.dev.average_precision == done.baseline.dev.average_precision
    found = lnrc.load(tmp_path / "m").predict_proba(
        [("buy a car", "buy a car"), ("buy a car", "b")]
    )
    assert found[0, 1] > 0.5 > found[1, 1]


@pytest.mark.slow
def test_export_sets_the_threshold_for_the_sweeps_metric(tmp_path):
    data = {"a": {"source": "synthetic", "train_size": 500, "vector_size": 8}}
    spec = tiny_spec(datasets=data, methods=["lexical"], search={"metric": "f1"}, resources=LOCAL)
    lnrc.sweep(spec, out=tmp_path / "s")
    cards = []
    for aim in ({}, {"metric": "f1"}, {"metric": "accuracy"}):
        lnrc.export(spec, sweep=tmp_path / "s", out=tmp_path / "m", **aim)
        cards.append(json.loads((tmp_path / "m/model.json").read_text()))
    assert cards[0]["threshold"] == cards[1]["threshold"] < cards[2]["threshold"] == 0.5
    assert cards[0]["blend"] == cards[2]["blend"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return lnrc.train(CLEAN[:500], out=tmp_path_factory.mktemp("trained"), **LEXICAL).folder


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "model")


def test_checked_votes_count_once_by_their_majority(model):
    checked = CLEAN[500:700]
    dissent = checked.assign(label=checked.label ^ (checked.index % 2))
    votes = pd.concat([checked.assign(who="a"), dissent.assign(who="b"), checked.assign(who="c")])
    by_votes = lnrc.threshold(model, votes, annotator_column="who", metric="f1")
    assert by_votes == lnrc.threshold(model, checked, metric="f1")


def test_no_threshold_is_set_on_reversed_labels_or_on_the_models_own(model):
    checked, before = CLEAN[500:700], (model / "model.json").read_text()
    with pytest.raises(lnrc.InputError, match="reversed"):
        lnrc.threshold(model, checked.assign(label=1 - checked.label))
    with pytest.raises(lnrc.InputError, match="has no labels"):
        lnrc.threshold(model, lnrc.predict(model, checked[["q1", "q2"]]))
    assert (model / "model.json").read_text() == before


@pytest.mark.parametrize("lowest", [None, 0.7])
def test_pairs_that_the_model_chose_give_a_precision_and_never_a_recall(model, lowest):
    found = lnrc.match(model, [*CLEAN.q1[500:700], *CLEAN.q2[500:700]], threshold=lowest)
    labels = (found.probability > found.probability.median()).astype(int)
    checked = found.assign(label=labels)[["text_a", "text_b", "label"]]
    for _ in range(2):
        with pytest.raises(lnrc.InputError, match="--threshold 0"):
            lnrc.threshold(model, checked, target_recall=0.9)
        assert "recall is a share" in lnrc.threshold(model, checked, target_precision=0.9).against


def test_all_of_a_lists_candidates_give_a_metric_but_not_what_was_never_a_candidate(model):
    found = lnrc.match(model, [*CLEAN.q1[500:600], *CLEAN.q2[500:600]], threshold=0)
    checked = found.assign(label=(found.probability > 0.6).astype(int))
    assert lnrc.threshold(model, checked, metric="f1").threshold == pytest.approx(0.6, abs=0.1)
    with pytest.raises(lnrc.InputError, match="cannot show what is missed"):
        lnrc.threshold(model, checked, target_recall=0.9)


def test_training_pairs_are_no_evidence_in_any_order_or_case(model, caplog):
    old = CLEAN[:500].assign(q1=CLEAN.q2.str.upper(), q2=CLEAN.q1)
    with pytest.raises(lnrc.InputError, match="trained on 450 of the 500 pairs"):
        lnrc.threshold(model, old, target_precision=0.6)
    mixed = lnrc.threshold(model, pd.concat([old, CLEAN[500:1000]]), metric="f1")
    assert (mixed.against, "They are left out" in caplog.text) == ("550 checked pairs", True)


def test_a_match_with_a_blank_text_is_missed_as_predict_misses_it(model):
    checked = CLEAN[500:900].copy()
    checked.loc[checked.index[checked.label == 1][::5], "q2"] = ""
    with pytest.raises(lnrc.LnrcError, match=r"The best is 0\.[78]"):
        lnrc.threshold(model, checked, target_recall=0.9)
    reached = lnrc.threshold(model, checked, target_recall=0.7).reached
    recall = lnrc.predict(model, checked).predicted_label[checked.label == 1].mean()
    assert reached.value == pytest.approx(recall, abs=0.005)
