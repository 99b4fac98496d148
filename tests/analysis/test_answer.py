"""The sentences at the top of the page, the tests behind them, and repeating a sweep."""

import html
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import lnrc
from lnrc.analysis.statistics import paired_difference
from lnrc.utils.metrics import jackknife
from tests.support import LOCAL, ROOT, reported, sample_rows, sweep_inline, tiny_spec, write_pairs


def page_of(folder, **options):
    return html.unescape(re.sub(r"<[^>]+>", "", lnrc.report(folder, **options).read_text()))


def test_each_sentence_agrees_with_the_results_where_the_winner_wins_on_one_seed(tmp_path):
    folder = shutil.copytree(ROOT / "results/tuning", tmp_path / "tuning")
    page, results = page_of(folder), pd.read_csv(folder / "results.csv")
    by_seed = 100 * results.set_index(["method", "seed"]).test_accuracy
    means, cells = by_seed.groupby("method").mean(), pd.read_csv(folder / "report/table1.csv")
    gain = cells.set_index("method").loc["curriculum"]
    assert f"Curriculum leads, with a test accuracy of {means.max():.2f}." in page
    lead = means["curriculum"] - means["standard"]
    interval = f"{lead:+.2f} ({gain.gain_low:+.2f} to {gain.gain_high:+.2f})"
    assert f"Against the baseline, Standard: {interval}, which may be chance. About " in page
    tuned = by_seed["standard"] - by_seed["Untuned Standard"]
    assert tuned[0] > 3 > 0 > tuned[1:].max()
    assert f"The winner cannot be told from the default: {tuned[1:].mean():+.2f} (" in page
    assert "beats the default" not in page
    assert "learning_rate" not in re.search(r"Fixed: .*", page)[0]
    assert "From the warm-up that Curriculum read, at a learning rate of 0.001" in page


def test_as_many_seeds_as_are_said_to_be_needed_settle_a_gap():
    random = np.random.RandomState(0)
    theirs = random.rand(3, 20_000) < 0.6
    ours = theirs | (random.rand(3, 20_000) < [[0.02], [0.07], [0.12]])
    needed = paired_difference(ours, theirs).seeds_needed
    # Gains of 0.8, 2.8 and 4.8 have a deviation of 2, and t(4) × 2 / √5 is the first below 2.8.
    assert (paired_difference(ours, theirs).p > 0.05, needed) == (True, 5)
    # As one of six tests the level is 0.05 / 6, where t(6) = 3.86 and t(7) = 3.64.
    assert 3.64 * 2 / 8**0.5 < 2.8 < 3.86 * 2 / 7**0.5
    assert paired_difference(ours, theirs, tests=6).seeds_needed == 8


def test_the_jackknife_of_a_mean_is_each_blocks_own_mean():
    random = np.random.RandomState(0)
    log_odds, labels = random.randn(200), random.randint(2, size=200)
    by_block = ((log_odds > 0) == labels).reshape(10, 20).mean(0)
    assert jackknife(log_odds, labels, "accuracy") == pytest.approx(by_block, abs=1e-6)


@pytest.mark.slow
def test_any_metric_is_tested_with_no_standard_row_and_a_kept_copy_repeats_the_sweep(tmp_path):
    shutil.copy(ROOT / "examples/elr.py", tmp_path)
    data = {"a": {"train": write_pairs(tmp_path / "a.csv", sample_rows()[:900]), "vector_size": 8}}
    weak = {"name": str(tmp_path / "elr.py"), "label": "weak", "training": {"learning_rate": 1e-9}}
    spec = tiny_spec(datasets=data, methods=["lexical", weak], seeds=3, resources=LOCAL)
    lnrc.sweep(spec, "datasets.a.test_size=400", out=tmp_path / "out")
    lnrc.report(tmp_path / "out", keep=tmp_path / "deep/kept")
    means = reported(tmp_path / "out").groupby("method").test_auc.mean()
    for folder in ("out", "deep/kept"):
        gap = f"the runner-up, weak: {100 * (means['lexical'] - means['weak']):+.2f} ("
        assert gap in page_of(tmp_path / folder, metric="auc")
    assert "Lexical leads" in page_of(tmp_path / "out", metric="log_loss", baseline="weak")

    (tmp_path / "elr.py").unlink()
    assert "lnrc sweep repeat/spec.yaml" in page_of(tmp_path / "deep/kept")
    lnrc.sweep(tmp_path / "deep/kept/repeat/spec.yaml", out=tmp_path / "again")
    assert reported(tmp_path / "again").equals(reported(tmp_path / "out"))


def test_a_gap_says_so_if_it_is_on_fewer_seeds_and_no_search_is_claimed_that_never_ran(tmp_path):
    sweep_inline(tiny_spec(seeds=3, trials=5), tmp_path / "a")
    sweep_inline(tiny_spec(methods=["self-paced"], seeds=[0, 2]), tmp_path / "b")
    page = lnrc.report(tmp_path / "a", tmp_path / "b", out=tmp_path / "both").read_text()
    assert "on the 2 seeds that both have" in page
    assert "Parameters are not tuned" in page
    assert "best of up to" not in page
