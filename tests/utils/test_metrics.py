import numpy as np

from lnrc.utils.metrics import score


def test_scores_against_values_worked_out_by_hand():
    labels = np.array([1, 1, 1, 0, 0], np.int8)
    result = score(np.array([2, -1, -1, 3, -4.0]), labels)
    assert result == {"accuracy": 0.4, "f1": 0.4, "predicted_positives": 0.4}
    assert score(np.array([2, -1, -1, 3, np.nan]), labels) is None
