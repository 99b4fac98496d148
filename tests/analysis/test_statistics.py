import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lnrc
from lnrc.analysis.statistics import holm, paired_difference
from tests.support import sweep_inline, tiny_spec


def test_holm_against_values_worked_out_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([0.7, 0.6]) == [1, 1]
    assert holm([]) == []


def test_with_one_seed_it_is_the_paired_t_test():
    ours, theirs = np.random.RandomState(0).rand(2, 1, 300) < [[[0.75]], [[0.65]]]
    expected = stats.ttest_rel(100.0 * ours[0], 100.0 * theirs[0])
    found = paired_difference(ours, theirs)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert found.p == pytest.approx(expected.pvalue, rel=1e-4)


@pytest.mark.parametrize(
    ("seeds", "spread"), [(1, 0), (2, 0.03), (3, 0), (3, 0.01), (3, 0.05), (8, 0.02)]
)
def test_intervals_cover_as_stated(seeds, spread):
    """Pairs differ in how much the method helps them, and seeds by `spread`. The true gain is 3."""
    random, covered = np.random.RandomState(0), []
    for _ in range(600):
        base, by_pair = random.uniform(0.35, 0.65, 800), random.uniform(-0.15, 0.15, 800)
        gain = 0.03 + by_pair + random.normal(0, spread, (seeds, 1))
        found = paired_difference(
            random.rand(seeds, 800) < base + gain, random.rand(seeds, 800) < base
        )
        covered.append(found.low <= 3 <= found.high)
        assert (found.p < 0.05) == (found.low > 0 or found.high < 0)
    assert 0.935 <= np.mean(covered) <= 0.99


def test_methods_that_never_differ_get_the_exact_bound_on_an_event_never_seen():
    same = np.random.RandomState(0).rand(3, 200) < 0.7
    found, bound = paired_difference(same, same), stats.binomtest(0, 200).proportion_ci().high
    assert (found.low, found.high) == pytest.approx((-100 * bound, 100 * bound))


def test_seeds_that_gain_equally_on_other_pairs_leave_an_interval_over_the_pairs():
    ours = np.zeros((2, 100), bool)
    ours[0, :20] = ours[1, 20:40] = True
    found = paired_difference(ours, np.zeros_like(ours))
    over_pairs = stats.ttest_1samp(100 * ours.mean(axis=0), 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(over_pairs))


def test_a_column_in_which_no_cell_is_worse_has_no_bold(tmp_path):
    sweep_inline(
        tiny_spec(methods=["standard", {"name": "standard", "label": "same"}], seeds=2), tmp_path
    )
    lnrc.report(tmp_path)
    table = (tmp_path / "report/table1.md").read_text()
    assert "**" not in table
    assert "A column has no bold" in table


@pytest.mark.slow
def test_a_method_compared_with_itself_earns_no_mark_and_a_worse_one_loses_its_bold(tmp_path):
    methods = [
        "standard",
        {"name": "standard", "label": "same"},
        {"name": "standard", "label": "still", "training": {"learning_rate": 1e-9}},
    ]
    data = {
        "more": {"source": "synthetic", "train_size": 2000, "test_size": 1000, "vector_size": 32}
    }
    spec = tiny_spec(
        datasets=data,
        methods=methods,
        noise_rates=[0],
        epochs=4,
        model={"hidden": 24, "dropout": 0},
        seeds=3,
    )
    sweep_inline(spec, tmp_path)
    lnrc.report(tmp_path)
    cells = pd.read_csv(tmp_path / "report/table1.csv").set_index("method")
    assert cells.among_best.tolist() == [True, True, False]
    same = cells.loc["same", ["gain", "gain_low", "gain_high", "p_holm"]].tolist()
    assert same == pytest.approx([0, -0.3682, 0.3682, 1], abs=1e-4)
    rows = (tmp_path / "report/table1.md").read_text().splitlines()[6:9]
    assert [("**" in row, "↓" in row, "↑" in row) for row in rows] == [
        (True, False, False),
        (True, False, False),
        (False, True, False),
    ]
