import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from lnrc.label_model.rates import CAUTIOUS_GAIN, FlipRates, combine, estimate_rates, regress


def simulate(log_odds, rates, seed=0):
    random = np.random.RandomState(seed)
    true = random.rand(len(log_odds)) < expit(log_odds)
    return (true ^ (random.rand(len(true)) < np.where(true, rates[1], rates[0]))).astype(np.int8)


def test_posterior_and_likelihood_against_values_worked_out_by_hand():
    rates, log_odds, labels = FlipRates(0.1, 0.3), np.log([4.0, 4.0]), np.array([1, 0], np.int8)
    # P(given 1) = 0.8 * 0.7 + 0.2 * 0.1
    assert np.exp(rates.log_likelihood(log_odds, labels)) == pytest.approx([0.58, 0.42])
    assert rates.posterior(log_odds, labels) == pytest.approx([0.56 / 0.58, 0.24 / 0.42])


def test_a_regression_does_not_depend_on_the_number_of_threads():
    design = np.random.RandomState(0).randn(30_000, 20)
    labels, found = simulate(design[:, 0], (0.2, 0.2)), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            found.append(regress(design, labels, FlipRates(0.2, 0.2)).tolist())
    assert found[0] == found[1]


def test_without_flips_it_is_scikit_learns_logistic_regression():
    design = np.random.RandomState(1).randn(300, 4)
    labels = simulate(design @ [1, -2, 0, 0.5], (0, 0))
    expected = LogisticRegression(fit_intercept=False).fit(design, labels).coef_[0]
    assert regress(design, labels, FlipRates(1e-9, 1e-9)) == pytest.approx(expected, abs=0.01)


def test_the_true_weights_are_found_through_the_flips():
    design = np.random.RandomState(1).randn(30_000, 2)
    labels = simulate(design @ [2, -1], (0.1, 0.3))
    assert combine(design, labels, FlipRates(0.1, 0.3), (0, 0), (3, 3)) == pytest.approx(
        [2, -1], rel=0.1
    )
    assert combine(design, labels, FlipRates(0.1, 0.3), (5, 0), (0, 3))[0] == 5


@pytest.mark.parametrize("rates", [(0, 0), (0.2, 0.2), (0.4, 0.4), (0.05, 0.35), (0.3, 0.05)])
def test_the_rates_are_estimated_from_scores_on_any_scale(rates):
    log_odds = np.random.RandomState(1).normal(-0.7, 2.5, 10_000)
    estimate = estimate_rates(3 + log_odds / 7, simulate(log_odds, rates))
    assert estimate == pytest.approx(rates, abs=0.04)
    assert min(estimate) > 0


def test_for_use_a_second_rate_needs_more_than_hard_pairs_give():
    random = np.random.RandomState(1)
    scores = random.normal(size=3000)
    # No label is flipped, but a quarter of the pairs that look like matches are none.
    hard = (random.rand(3000) < 0.75 * expit(3 * scores - 2)).astype(np.int8)
    assert np.ptp(estimate_rates(scores, hard, enough_gain=CAUTIOUS_GAIN)) > 0.05
    assert np.ptp(estimate_rates(scores, hard, for_use=True)) == 0
    separable = 10 * scores
    found = estimate_rates(separable, simulate(separable, (0.05, 0.3)), for_use=True)
    assert found == pytest.approx((0.05, 0.3), abs=0.06)
