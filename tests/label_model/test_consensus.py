"""The consensus of votes beside their majority, on synthetic raters."""

import numpy as np
import pytest

from benchmarks.grid.panels import MARKS_NO, MARKS_YES, PANELS, as_votes, cast, honest
from lnrc.label_model.consensus import fit_consensus


def voted(panel, share, size=3000, seed=0):
    """Return the votes on the pairs that have any, and those pairs' true labels."""
    random = np.random.RandomState(seed)
    truth = (random.rand(size) < share).astype(np.int8)
    table = cast(PANELS[panel], truth, random)
    return as_votes(table[(table >= 0).any(1)]), truth[(table >= 0).any(1)]


def lead(votes, truth):
    majority = np.where(votes.majority < 0, 0.5, votes.majority == truth).mean()
    overlap = truth + np.random.RandomState(0).randn(len(truth))
    return (fit_consensus(votes, overlap=overlap).labels == truth).mean() - majority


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


@pytest.mark.parametrize("errors", [(0.1, 0.85), (0.85, 0.1)])
def test_word_overlap_tells_which_of_two_raters_is_contrary(errors):
    for random in map(np.random.RandomState, range(5)):
        truth = (random.rand(500) < 0.4).astype(np.int8)
        votes, overlap = as_votes(cast(honest(*errors), truth, random)), truth + random.randn(500)
        assert (fit_consensus(votes, overlap=overlap).labels == truth).mean() > 0.8


@pytest.mark.parametrize(
    "panel",
    [[MARKS_YES, MARKS_YES, MARKS_NO], [MARKS_YES, MARKS_NO, MARKS_NO], [MARKS_YES, MARKS_NO]],
)
def test_a_lone_mark_is_believed_however_many_mark_each_class(panel):
    random = np.random.RandomState(0)
    truth = (random.rand(2000) < 0.5).astype(np.int8)
    table = cast(panel, truth, random)
    truth, table = (each[(table >= 0).any(1)] for each in (truth, table))
    # These log-odds are calibrated: their variance is twice their mean.
    model = (2 * truth - 1) * 0.5 + random.randn(len(truth))
    votes = as_votes(table)
    found, is_lone = fit_consensus(votes, model).log_odds > 0, votes.counts.sum(1) == 1
    assert (found == truth)[is_lone].mean() > (votes.majority == truth)[is_lone].mean() - 0.02


def test_votes_that_never_all_agree_still_give_both_classes():
    majority = (np.arange(150) % 3 == 0).astype(np.int8)
    votes = as_votes(np.column_stack([majority, majority, 1 - majority]), named=False)
    assert fit_consensus(votes).labels.tolist() == majority.tolist()
