import numpy as np
import pytest
from sklearn import metrics

from lnrc.utils.metrics import METRICS, score


def test_scores_against_values_worked_out_by_hand():
    labels = np.array([1, 1, 1, 0, 0], np.int8)
    result = score(np.array([2, -1, -1, 3, -4.0]), labels)
    expected = {"accuracy": 0.4, "f1": 0.4, "predicted_positives": 0.4, "auc": 0.5}
    assert result.items() >= expected.items()
    assert score(np.array([2, -1, -1, 3, np.nan]), labels) is None


def test_scores_with_ties_against_scikit_learn():
    random = np.random.RandomState(0)
    labels = (random.rand(200) < 0.3).astype(np.int8)
    log_odds = (random.randn(200) + labels).round()
    found = score(log_odds, labels)
    assert [found[name] for name in ("balanced_accuracy", "auc", "log_loss")] == pytest.approx(
        [
            metrics.balanced_accuracy_score(labels, log_odds > 0),
            metrics.roc_auc_score(labels, log_odds),
            metrics.log_loss(labels, 1 / (1 + np.exp(-log_odds))),
        ]
    )


def test_a_loss_is_best_when_lowest_and_ties_go_to_the_earlier():
    values = [0.5, None, 0.2, 0.9, 0.2]
    assert METRICS["log_loss"].ranking(values) == [2, 4, 0, 3]
    assert METRICS["auc"].ranking(values) == [3, 0, 2, 4]
