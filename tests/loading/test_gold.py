"""Sweeps on labels that came noisy, with trusted ones beside them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lnrc
from lnrc.config.noise import as_noise
from lnrc.label_model.dev_estimate import fit_dev_estimate
from lnrc.training.selection import PosteriorSelection
from tests.support import flipped_rows, sweep_inline, tiny_spec

ROWS, FLIPS = flipped_rows(400, 0.25)
FRAME = pd.DataFrame(ROWS, columns=["q1", "q2", "crowd"]).assign(gold=lambda f: f.crowd ^ FLIPS)
FRAME = FRAME.astype({"gold": int})


def swept(folder, frame=FRAME, noise="given", **keys):
    folder.mkdir()
    frame.to_csv(folder / "a.csv", index=False)
    data = {"train": folder / "a.csv", "gold_column": "gold", "vector_size": 8} | keys
    spec = tiny_spec(datasets={"a": data}, noise_rates=[noise], search={"selection": "labels"})
    sweep_inline(spec, folder)
    (arrays,) = map(np.load, folder.glob("trainings/*.npz"))
    return dict(arrays), lnrc.results(folder).iloc[0]


def test_gold_labels_score_the_test_and_reach_no_training_and_no_choice(tmp_path):
    arrays, row = swept(tmp_path / "a")
    reversed_gold, other = swept(tmp_path / "b", FRAME.assign(gold=1 - FRAME.gold))
    for name in ("loss_table", "dev_labels", "test_log_odds"):
        assert np.array_equal(arrays[name], reversed_gold[name])
    assert row.test_accuracy == pytest.approx(1 - other.test_accuracy)
    assert row.selection_regret >= 0
    assert lnrc.history(tmp_path / "a").flipped_accuracy.notna().all()
    table = lnrc.report(tmp_path / "a").with_name("table1.md").read_text()
    assert "tested on gold labels" in table
    assert "unverified" not in table


def test_a_clean_dev_has_the_gold_labels_with_no_flips_and_is_marked(tmp_path):
    clean, _ = swept(tmp_path / "a", noise=0.3, clean_dev=True, split_by="row")
    of_gold, _ = swept(tmp_path / "b", FRAME.assign(crowd=FRAME.gold), split_by="row")
    assert np.array_equal(clean["dev_labels"], of_gold["dev_labels"])
    table = lnrc.report(tmp_path / "a").with_name("table1.md").read_text()
    assert "chosen on clean dev labels" in table


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (FRAME.assign(gold=FRAME.gold.where(FRAME.index % 2 == 0)), "nothing under gold"),
        (FRAME.drop(columns="gold"), "gold_column.*Unknown column"),
    ],
)
def test_test_pairs_without_gold_labels_are_refused(tmp_path, frame, cause):
    with pytest.raises(lnrc.InputError, match=cause):
        swept(tmp_path / "a", frame)


def test_a_gold_column_that_is_numbered_is_not_trained_on(tmp_path):
    frame = FRAME[["q1", "q2", "gold", "crowd"]].rename(columns={"gold": "label"})
    by_number, by_name = swept(tmp_path / "a", frame, gold_column="3")[0], swept(tmp_path / "b")[0]
    assert np.array_equal(by_number["loss_table"], by_name["loss_table"])
    with pytest.raises(lnrc.InputError, match="gold_column is the label_column"):
        swept(tmp_path / "c", frame, gold_column="3", label_column="label")


def test_a_clean_dev_needs_trusted_labels_and_the_posterior_takes_them_as_right(tmp_path, corpus):
    with pytest.raises(lnrc.InputError, match="Add a gold_column"):
        swept(tmp_path / "a", gold_column=None, clean_dev=True)
    noisy = replace(corpus, clean_dev=True).with_noise(as_noise(0.3), 0)
    rule = PosteriorSelection(noisy.dev.labels, "accuracy", fit_dev_estimate(noisy))
    assert rule.judge(np.linspace(-1, 1, 60)).truth == pytest.approx(corpus.dev.labels, abs=1e-4)
