"""The selection rules, on made-up scores whose truth is known, and in a sweep."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import f1_score

import lnrc
from lnrc.label_model.dev_estimate import DevEstimate
from lnrc.label_model.rates import FlipRates
from lnrc.training.averaging import WeightAverage
from lnrc.training.diagnostics import true_dev_score
from lnrc.training.loop import Trainer
from lnrc.training.run import Run
from lnrc.training.selection import PosteriorSelection
from lnrc.utils.metrics import METRICS, Predictions
from tests.support import CONFIG, EAGER, sweep_inline, tiny_spec, train, untimed

PAIRS = 4000
RANDOM = np.random.RandomState(0)
TRUTH = RANDOM.rand(PAIRS) < 0.37
SIGNS = 2.0 * TRUTH - 1
LABELS = (TRUTH ^ (RANDOM.rand(PAIRS) < 0.4)).astype(np.int8)
# Classes 1.2 deviations apart: a label model that is right on about 74% of the pairs.
ESTIMATE = DevEstimate(
    1.2 * (0.6 * SIGNS + RANDOM.randn(PAIRS)) + np.log(0.37 / 0.63), FlipRates(0.4, 0.4)
)


def checkpoint(strength, seed, drift=0.0):
    return strength * SIGNS + np.random.RandomState(seed + 1).randn(PAIRS) + drift


def judged(scores, metric="accuracy", estimate=ESTIMATE, labels=LABELS):
    found = PosteriorSelection(labels, metric, estimate).judge(scores)
    return found.value, scores > found.cut


def test_expected_metrics_against_values_worked_out_by_hand():
    found = Predictions(
        np.array([0.9, 0.6, 0.1]), np.array([True, False, False]), np.log([3, 1, 1 / 3])
    )
    # There are 1.6 matches. Of the 1.6 × 1.4 couples, 0.9 × 1.3 + 0.6 × 0.9 are in order, and
    # 0.09 + 0.24 + 0.09 tie.
    expected = {
        "accuracy": (0.9 + 0.4 + 0.9) / 3,
        "f1": 1.8 / 2.6,
        "balanced_accuracy": (0.9 / 1.6 + 1.3 / 1.4) / 2,
        "auc": (1.71 + 0.21) / 2.24,
        "average_precision": (0.9 * 0.9 + 0.6 * 1.5 / 2 + 0.1 * 1.6 / 3) / 1.6,
        "log_loss": (1.8 * np.log(4 / 3) + 0.2 * np.log(4) + np.log(2)) / 3,
    }
    assert {name: each.compute(found) for name, each in METRICS.items()} == pytest.approx(expected)


def test_a_drifting_threshold_changes_neither_the_score_nor_the_predictions():
    (value, calls), (drifted, same) = (judged(checkpoint(0.5, 0, drift)) for drift in (0, 2))
    assert drifted == pytest.approx(value, abs=1e-6)
    assert (calls == same).all()


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_ranks_checkpoints_by_their_true_quality(metric):
    values = [judged(checkpoint(each, n), metric)[0] for n, each in enumerate((0, 0.5, 1.6))]
    assert METRICS[metric].ranking(values) == [2, 1, 0]


def test_a_checkpoint_far_better_than_the_label_model_beats_a_copy_of_it():
    value, calls = judged(checkpoint(1.6, 0))
    assert value > judged(ESTIMATE.log_odds)[0] + 0.1
    assert (calls == TRUTH).mean() > 0.92


def test_with_clean_labels_the_score_is_the_accuracy():
    clean = ESTIMATE._replace(rates=FlipRates(1e-6, 1e-6))
    value, calls = judged(checkpoint(0.8, 0), estimate=clean, labels=TRUTH.astype(np.int8))
    assert value == pytest.approx((calls == TRUTH).mean(), abs=1e-3)


def test_f1_gets_a_lower_threshold_than_accuracy():
    scores = checkpoint(0.5, 0)
    for_accuracy, for_f1 = (judged(scores, metric)[1] for metric in ("accuracy", "f1"))
    assert f1_score(TRUTH, for_f1) > f1_score(TRUTH, for_accuracy) + 0.01


def test_the_average_forgets_its_start_and_leaves_the_weights_as_they_were():
    network = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(network.weight)
    average = WeightAverage(network, span=0.5)
    for value in (4.0, 9.0):
        torch.nn.init.constant_(network.weight, value)
        average.update()
    # The first step moves the mean by 3/4, to 3, and the second by 1 / 1.5.
    with average.in_network():
        assert network.weight.item() == pytest.approx(7)
    assert network.weight.item() == 9


def test_a_resumed_run_ends_as_an_unbroken_one_and_trains_as_under_labels(corpus):
    run = Run(corpus, replace(CONFIG, selection="posterior"), 0)
    first, second = Trainer(run, EAGER), Trainer(run, EAGER)
    next(first.epochs())
    second.resume(first.checkpoint())
    list(second.epochs())
    resumed, unbroken, plain = second.result(), train(run), train(Run(corpus, CONFIG, 0))
    assert (resumed.record.epochs, resumed.weights) == (unbroken.record.epochs, unbroken.weights)
    assert np.array_equal(plain.arrays["loss_table"], unbroken.arrays["loss_table"])
    assert plain.record.recipe | {"selection": "posterior"} == unbroken.record.recipe


@pytest.mark.slow
def test_one_label_model_serves_a_seed_and_true_dev_labels_reach_only_the_regret(
    tmp_path, monkeypatch, empty_cache
):
    space = {"learning_rate": [0.003, 0.01, 0.03]}
    spec = tiny_spec(methods=["standard", "gce"], space=space, trials=3, seeds=2, epochs=4)
    sweep_inline(spec, tmp_path / "a")
    assert len(list(empty_cache.glob("label-models/*"))) == 2
    results, history = untimed(tmp_path / "a"), lnrc.history(tmp_path / "a")
    for row in results.itertuples():
        own = history[(history.method == row.method) & (history.seed == row.seed)]
        chosen = own[(own.selection_score == row.selection_score) & (own.epoch == row.best_epoch)]
        regret = own.true_dev_score.max() - chosen.true_dev_score.iloc[0]
        assert row.selection_regret == pytest.approx(regret)

    def with_other_truth(run, log_odds):
        return true_dev_score(run, np.random.RandomState(0).permutation(log_odds))

    monkeypatch.setattr("lnrc.training.loop.true_dev_score", with_other_truth)
    sweep_inline(spec, tmp_path / "b")
    scrambled = untimed(tmp_path / "b")
    assert not scrambled.pop("selection_regret").equals(results.pop("selection_regret"))
    assert scrambled.equals(results)
    assert "selection rule: posterior" in lnrc.report(tmp_path / "a").read_text()
