"""The audit's first lines: the range of the rate, and the flags that are worth a review."""

import numpy as np
import pandas as pd
import pytest

import lnrc
from benchmarks.grid.panels import PANELS, cast
from tests.support import SHARED, flipped_rows, needs_shared, sample_rows, write_pairs

QUICK = {"quick": True, "vector_size": 8}
COLUMNS = ["q1", "q2", "label"]


def f1(audit, wrong):
    flagged = audit.table.sort_values("row").is_label_issue.to_numpy()
    return 2 * (flagged & wrong).sum() / (flagged.sum() + wrong.sum())


def test_the_range_comes_first_and_the_flags_lie_within_it(call, tmp_path):
    rows, flips = flipped_rows(803, 0.2)
    audit = lnrc.audit(write_pairs(tmp_path / "a.csv", rows), **QUICK)
    (low, high), (least, most) = audit.noise_rate_interval, audit.flag_precision
    assert 0 < low < flips.mean() < high
    assert 803 * 0.8 * audit.estimated_noise_rate < audit.flagged <= 803 * high
    assert least < flips[audit.table.row[audit.table.is_label_issue]].mean() < most
    assert audit.describe_rate()[:2] == [
        f"Wrong labels: {low:.1%} to {high:.1%}",
        f"Flagged for review: {audit.flagged} of 803. "
        f"Expect {least:.0%} to {most:.0%} of those to be wrong",
    ]
    assert call("audit", "a.csv", "--quick")[1].startswith("Wrong labels: ")


def test_clean_labels_that_a_model_can_separate_get_almost_no_flag():
    random = np.random.RandomState(0)
    words = [[f"word{n}" for n in random.choice(300, 10, replace=False)] for _ in range(400)]
    rows = [
        (" ".join(own[:5]), " ".join(own[1:6] if n % 3 == 0 else own[5:]), int(n % 3 == 0))
        for n, own in enumerate(words)
    ]
    audit = lnrc.audit(pd.DataFrame(rows, columns=COLUMNS), **QUICK)
    assert (audit.noise_rate_interval[0], audit.flagged) == (0, 0)


def test_where_the_rate_is_unknown_so_is_the_share_of_wrong_flags():
    frame = pd.DataFrame(sample_rows()[:200], columns=COLUMNS)
    audit = lnrc.audit(frame.assign(label=np.random.RandomState(0).randint(2, size=200)), **QUICK)
    assert (audit.noise_rate_interval, audit.flag_precision) == ((0, 0.5), None)


@needs_shared
@pytest.mark.slow
def test_peoples_errors_on_hard_pairs_are_flagged():
    usts = pd.read_csv(SHARED / "data/usts/train.csv.gz")[:2000]
    grades = [np.array(each.split(), float) for each in usts.grades]
    labels = np.array([each[0] >= 2.5 for each in grades])
    wrong = labels != [each[1:].mean() >= 2.5 for each in grades]
    audit = lnrc.audit(usts[["text_a", "text_b"]].assign(label=labels.astype(int)), **QUICK)
    assert audit.noise_rate_interval[0] <= wrong.mean() <= audit.noise_rate_interval[1]
    assert f1(audit, wrong) > 0.4


@needs_shared
@pytest.mark.slow
def test_qqps_hard_pairs_are_not_taken_for_flips_of_one_class():
    audit = lnrc.audit(pd.read_csv(SHARED / "data/qqp/train.csv.gz", nrows=3000), quick=True)
    assert audit.estimated_noise_rates == pytest.approx([0.01, 0.01], abs=0.02)
    assert set(audit.table.given_label[audit.table.is_label_issue]) == {0, 1}


@pytest.mark.parametrize(("panel", "matches"), [("each marks one class", 250), ("three alike", 12)])
def test_the_range_of_a_file_of_votes_holds_the_majoritys_errors(tmp_path, panel, matches):
    same, different = ([row for row in sample_rows() if row[2] == y] for y in (1, 0))
    frame = pd.DataFrame(same[:matches] + different[: 600 - matches], columns=COLUMNS)
    table = cast(PANELS[panel], truth := frame.pop("label").to_numpy(), np.random.RandomState(0))
    frame = frame.join(pd.DataFrame(table).replace(-1, "").add_prefix("rater_"))
    audit = lnrc.audit(frame, **QUICK)
    given, consensus = (audit.table[f"{each}_label"] for each in ("given", "consensus"))
    wrong = (given != truth[audit.table.row]).mean()
    assert (consensus != truth[audit.table.row]).mean() <= wrong + 0.005
    assert audit.noise_rate_interval[0] <= wrong <= audit.noise_rate_interval[1]
    assert audit.estimated_noise_rate == pytest.approx(wrong, abs=0.04)
    assert lnrc.train(frame, method="lexical", vector_size=8, out=tmp_path / "m", metric="f1").dev
