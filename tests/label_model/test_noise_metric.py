import math

import numpy as np
import pytest

from lnrc.label_model.noise_metric import loss_score, ranks, ranks_within_class, similarity_score


def test_the_loss_score_is_the_mean_cross_entropy_of_the_first_epochs():
    # A margin of ln 3 means p = 3/4, and one of 0 means p = 1/2.
    table = np.array([[math.log(3), -100], [0, -100], [50, 50]], np.float32)
    expected = [(math.log(4 / 3) + math.log(2)) / 2, 100]
    assert loss_score(table, 2) == pytest.approx(expected)


def test_the_similarity_score_depends_on_the_label():
    result = similarity_score(np.array([0.9, 0.9]), np.array([1, 0]))
    assert result == pytest.approx([0.1, 0.9])


def test_ties_share_a_rank():
    assert ranks(np.array([5.0, 1, 5, 9])) == pytest.approx([0.5, 0.125, 0.5, 0.875])


def test_classes_are_ranked_apart():
    result = ranks_within_class(np.array([1.0, 2, 30, 40]), np.array([0, 0, 1, 1]))
    assert result == pytest.approx([0.25, 0.75, 0.25, 0.75])
