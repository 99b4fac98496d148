"""The consensus of votes beside their majority, on synthetic raters."""

import numpy as np
import pytest

from benchmarks.grid.panels import PANELS, as_votes, cast
from lnrc.label_model.consensus import fit_consensus


def voted(panel, share, size=3000, seed=0):
    """Return the votes on the pairs that have any, and those pairs' true labels."""
    random = np.random.RandomState(seed)
    truth = (random.rand(size) < share).astype(np.int8)
    table = cast(PANELS[panel], truth, random)
    return as_votes(table[(table >= 0).any(1)]), truth[(table >= 0).any(1)]


def lead(votes, truth):
    majority = np.where(votes.majority < 0, 0.5, votes.majority == truth).mean()
    return (fit_consensus(votes).labels == truth).mean() - majority


@pytest.mark.parametrize("share", [0.02, 0.35, 0.6])
@pytest.mark.parametrize("panel", PANELS)
def test_it_is_at_most_half_a_point_behind_the_majority(panel, share):
    assert np.mean([lead(*voted(panel, share, 1000, seed)) for seed in range(3)]) >= -0.005


@pytest.mark.parametrize(
    ("panel", "least"),
    [
        ("unequal: three", 0.05),
        ("unequal: twelve, often absent", 0.04),
        ("one of three contrary", 0.1),
    ],
)
def test_it_gains_from_the_raters_skill(panel, least):
    assert lead(*voted(panel, 0.35)) > least


def test_a_tie_between_equal_raters_goes_to_the_commoner_class():
    votes, truth = voted("two alike", 0.35)
    labels = fit_consensus(votes).labels
    assert not labels[votes.majority < 0].any()
    # Of all pairs 0.64 have two right votes, and 0.32 tie.
    assert (labels == truth).mean() == pytest.approx(0.64 + 0.32 * 0.65, abs=0.02)


@pytest.mark.parametrize("share", [0.02, 0.05])
def test_rare_matches_are_not_taken_to_be_as_common_as_votes_for_them(share):
    votes, truth = voted("three alike", share)
    assert (fit_consensus(votes).labels != truth).sum() <= (votes.majority != truth).sum()


def test_votes_that_never_all_agree_still_give_both_classes():
    majority = (np.arange(150) % 3 == 0).astype(np.int8)
    votes = as_votes(np.column_stack([majority, majority, 1 - majority]), named=False)
    assert fit_consensus(votes).labels.tolist() == majority.tolist()
