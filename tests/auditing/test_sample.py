"""The order of review, and the noise rate from its first verdicts."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import lnrc
from lnrc.auditing.findings import Findings, Reviewing
from lnrc.auditing.pair_keys import KEY_BITS
from lnrc.auditing.review import Verdict
from lnrc.utils.intervals import Rate
from tests.support import flipped_rows, sample_rows, write_pairs

QUICK = {"quick": True, "vector_size": 8}


def simulated(seed, shift, judge):
    """Review 4,000 pairs whose audit ranks well, but gives chances that are far too low."""
    random = np.random.RandomState(seed)
    doubt, labels = 1.5 * random.randn(4000) - 6, random.randint(2, size=4000).astype(np.int8)
    is_wrong, chance = random.rand(4000) < expit(doubt + shift), expit(doubt)
    found = Findings(
        labels,
        chance,
        chance,
        chance > 0.5,
        [""] * 4000,
        np.ones(4000),
        Rate(0, 0, 0.5),
        None,
        labels,
    )
    reviewing = Reviewing(found, keys := random.randint(2**KEY_BITS, size=4000))
    verdicts = {
        keys[row]: Verdict(labels[row] ^ is_wrong[row])
        for row in np.flatnonzero(judge(reviewing.order_of_rows().rank, is_wrong))
    }
    return reviewing.with_verdicts(verdicts), is_wrong.mean()


@pytest.mark.parametrize("shift", [2, 3.7])
@pytest.mark.parametrize(
    ("judge", "widest"),
    [
        (lambda place, wrong: place <= 200, 0.13),
        (lambda place, wrong: (place <= 200) & (place % 20 > 0) | (wrong & (place % 3 == 0)), 0.18),
    ],
    ids=["in order", "with skips, and errors picked out of order"],
)
def test_the_interval_covers_the_rate_and_the_estimate_has_no_bias(shift, judge, widest):
    found, truth = zip(*(simulated(seed, shift, judge) for seed in range(100)), strict=True)
    estimate, low, high = np.array([each.rate for each in found]).T
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9
    assert np.mean(estimate) == pytest.approx(np.mean(truth), abs=0.005)
    assert np.mean(high - low) < widest


def test_verdicts_on_the_errors_alone_are_no_sample_and_a_whole_review_is_exact():
    assert simulated(0, 3.7, lambda place, wrong: wrong & (place < 900))[0].basis is None
    found, truth = simulated(0, 3.7, lambda place, wrong: place > 0)
    assert found.rate == pytest.approx([truth] * 3)


@pytest.mark.parametrize("reviewed", [200, 4000])
def test_the_interval_holds_the_rate_if_the_reviewer_skips_hard_pairs(reviewed):
    def judge(place, wrong):
        return (place <= reviewed) & np.where(wrong, place % 4 > 0, place % 20 > 0)

    drawn = (simulated(seed, 3.7, judge) for seed in range(12))
    assert all(found.rate.low < truth < found.rate.high for found, truth in drawn)


def test_a_review_narrows_the_interval_and_keeps_its_order(tmp_path, call):
    rows, flips = flipped_rows(1000, 0.2)
    pairs = write_pairs(tmp_path / "pairs.csv", rows)
    first = lnrc.audit(pairs, **QUICK)
    assert sorted(first.table.review_order) == [*range(1, 1001)]
    review = first.table.query("review_order <= 200").copy()
    review["corrected_label"] = [sample_rows()[row][2] for row in review.row]
    assert flips[review.row].mean() > 0.25
    again = lnrc.audit(pairs, corrections=review, **QUICK)
    assert again.table.sort_values("row").review_order.tolist() == (
        first.table.sort_values("row").review_order.tolist()
    )
    (low, high), wide = again.noise_rate_interval, first.noise_rate_interval
    assert low < 0.2 < high < low + (wide[1] - wide[0]) / 2
    assert again.flagged == pytest.approx(1000 * again.estimated_noise_rate, abs=2)

    # Other options give another order, and the verdicts are still the sample that they were.
    review.to_csv(tmp_path / "review.csv")
    said = call("audit", pairs, "--quick", "--corrections", "review.csv")[1]
    assert "from the reviewed sample" in said
    assert pd.read_csv(tmp_path / "audit.csv").corrected_label.count() == 200
