"""Copies of a pair are no evidence for its label, and rarity is none against one."""

import numpy as np
import pandas as pd
import pytest

import lnrc
from tests.support import SHARED, flipped_rows, needs_shared, sample_rows, write_pairs

COLUMNS = ["q1", "q2", "label"]


@pytest.mark.parametrize("options", [{"quick": True}, {"model": {"hidden": 4}, "epochs": 1}])
def test_a_file_in_both_orders_has_the_result_of_one_copy(options):
    rows = flipped_rows(300, 0.15)[0]
    both = [row for a, b, y in rows for row in ((a, b, y), (b, a.upper(), y))]
    once, twice = (
        lnrc.audit(pd.DataFrame(each, columns=COLUMNS), vector_size=8, **options)
        for each in (rows, both)
    )
    assert twice.estimated_noise_rate == once.estimated_noise_rate > 0.1
    quality = [each.table.sort_index().label_quality.to_numpy() for each in (once, twice)]
    assert quality[1].tolist() == quality[0].repeat(2).tolist()


@pytest.mark.parametrize(("rare", "count"), [(1, 4), (1, 12), (0, 4)])
def test_most_of_a_rare_class_with_right_labels_is_not_flagged(rare, count):
    few, many = ([row for row in sample_rows() if row[2] == y] for y in (rare, 1 - rare))
    frame = pd.DataFrame(few[:count] + many[:300], columns=COLUMNS)
    table = lnrc.audit(frame, quick=True, vector_size=8).table
    assert table.is_label_issue[table.given_label == rare].sum() <= count // 2


def test_wrong_labels_that_swamp_a_rare_class_are_still_found():
    matches, others = ([row for row in sample_rows() if row[2] == y] for y in (1, 0))
    frame = pd.DataFrame(matches[:150] + others[:1850], columns=COLUMNS)
    wrong = np.random.RandomState(0).rand(2000) < 0.08
    table = lnrc.audit(frame.assign(label=frame.label ^ wrong), quick=True, vector_size=8).table
    flagged = table.sort_index().is_label_issue
    assert flagged[wrong].mean() > 0.5
    assert wrong[flagged].mean() > 0.6


@needs_shared
def test_the_shared_file_of_rare_matches():
    assert lnrc.audit(SHARED / "cases/rare_matches.csv", quick=True).flagged == 0


def test_the_default_output_replaces_only_an_audit_of_the_same_pairs(call, tmp_path):
    one, other = (write_pairs(tmp_path / f"{n}.csv", sample_rows()[n : n + 60]) for n in (0, 100))
    assert [call("audit", file, "--quick")[0] for file in (one, one, other)] == [0, 0, 2]
    assert call("audit", other, "--quick", "--out", "audit.csv")[0] == 0
