"""A target precision or recall is chosen by a lower confidence bound."""

import numpy as np
import pytest
from scipy.stats import binomtest

import lnrc
from lnrc.corpus.corpus import Split
from lnrc.shipping.targets import meet_target, most_flipped
from lnrc.shipping.thresholds import Aim
from lnrc.utils.intervals import share_of


@pytest.mark.parametrize(("hits", "draws"), [(0, 7), (7, 7), (81, 263)])
def test_the_interval_is_scipys_exact_one(hits, draws):
    expected = binomtest(hits, draws).proportion_ci()
    assert share_of(hits, draws) == pytest.approx((hits / draws, *expected))


@pytest.mark.parametrize("aim", [Aim(target_precision=0.99), Aim(target_recall=0.99)])
def test_a_refusal_names_the_number_of_pairs_that_is_then_accepted(aim):
    found, labels = np.array([0.9, 0.1]), np.array([1, 0])
    # 0.99 to the power of 367.04 is 0.025.
    with pytest.raises(lnrc.LnrcError, match="about 735 checked pairs"):
        meet_target(found, labels, aim, "")
    with pytest.raises(lnrc.LnrcError):
        meet_target(found.repeat(367), labels.repeat(367), aim, "")
    assert meet_target(found.repeat(368), labels.repeat(368), aim, "").threshold == 0.5


def test_non_matches_that_are_labelled_as_matches_do_not_pass_for_precision():
    # The true precision at the top is 0.7, and two fifths of the non-matches are flipped.
    found = np.repeat([0.9, 0.1], 10_000)
    labels = np.r_[np.arange(10_000) < 8200, np.arange(10_000) % 5 < 2].astype(np.int8)
    pairs = Split(np.zeros((len(labels), 2), int), labels)
    flipped = most_flipped(found, pairs)
    assert flipped == pytest.approx(0.4, abs=0.001)
    with pytest.raises(lnrc.LnrcError, match=r"The best is 0\.700"):
        meet_target(found, labels, Aim(target_precision=0.8), "", flipped)
    assert most_flipped(found, pairs.with_verdicts(labels)) == 0
