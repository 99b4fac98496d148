"""The reviewers' tables and the answer's caveats, against what pandas makes of kept records."""

import shutil

import pandas as pd
import pytest

import lnrc
from tests.support import ROOT, sweep_inline, tiny_spec


@pytest.fixture(scope="module")
def block(tmp_path_factory):
    out = tmp_path_factory.mktemp("block")
    rows = ["standard", "Tq", "Curriculum"]
    lnrc.report(ROOT / "results/block", out=out, rows=rows, noises=[0, "20%", "0.4"])
    return out


def table(folder, name):
    return pd.read_csv(folder / f"report/{name}.csv")


def test_chosen_rows_and_columns_stand_alone(block):
    cells = table(block, "table2")
    assert (set(cells.method), set(cells.noise)) == (
        {"standard", "gce", "curriculum"},
        {0, 0.2, 0.4},
    )
    with pytest.raises(lnrc.InputError, match="needs --out"):
        lnrc.report(ROOT / "results/block", rows="standard")
    with pytest.raises(lnrc.InputError, match="--noise: Unknown noise"):
        lnrc.report(ROOT / "results/block", out=block, noises=[0.5])


def test_the_last_epoch_ranks_and_cost(block):
    results = pd.read_csv(block / "results.csv").set_index(["method", "noise"])
    order = ["standard", "gce", "curriculum"]
    last = 100 * results.last_epoch_accuracy.unstack().loc[order, 0.4]
    assert table(block, "last-epoch")["40, last"].tolist() == pytest.approx(last.tolist())
    scores = 100 * results.test_accuracy.unstack().loc[order].dropna(axis=1)
    ranks = table(block, "ranks")
    assert ranks.Mean.tolist() == pytest.approx(scores.mean(axis=1).tolist())
    assert ranks["Mean rank"].tolist() == scores.rank(ascending=False).mean(axis=1).tolist()
    assert set(ranks.Columns) == {2}
    # Ten epochs of 10,000 pairs. The curriculum's stages have 3,334, 6,667 and all of them.
    assert table(block, "cost")["Examples a training"].tolist() == [100_000, 100_000, 200_010]
    for name in ("last-epoch", "ranks", "cost"):
        for suffix in ("md", "tex"):
            assert "Curriculum" in (block / f"report/{name}.{suffix}").read_text()
    assert all((ROOT / f"results/block/trainings/{key}.json").exists() for key in results.run)


def test_one_seeds_gap_has_a_sign_and_no_leader_is_named_below_the_majority(tmp_path):
    options = {"out": tmp_path, "noises": [0.4]}
    page = lnrc.report(
        ROOT / "results/block", rows=["standard", "curriculum"], **options
    ).read_text()
    assert "Against the baseline, Standard: +7.66, which is not tested" in page
    page = lnrc.report(
        ROOT / "results/block", rows=["standard", "noise-layer"], **options
    ).read_text()
    assert (
        "which scores 62.75. The best, NMwRegu01 (noise-layer), has a test accuracy of 62.18"
        in page
    )
    assert " leads" not in page
    # Calling every pair a match has an F1 of 2 × 0.3725 / 1.3725.
    page = lnrc.report(ROOT / "results/block", rows="standard", metric="f1", **options).read_text()
    assert "which scores 54.28" in page


def test_an_untuned_baseline_is_said(tmp_path):
    folder = shutil.copytree(ROOT / "results/tuning", tmp_path / "tuning")
    options = {"rows": ["Untuned Standard", "curriculum"], "baseline": "Untuned Standard"}
    page = lnrc.report(folder, out=tmp_path / "out", **options).read_text()
    assert "Untuned Standard was not tuned, and Curriculum was." in page


def test_figures_vary_any_setting_of_any_row(tmp_path):
    row = {"name": "gce", "label": "mine", "params": {"q": 0.4}}
    figures = {
        "dataset": "tiny",
        "method": "mine",
        "q": [0.9, 0.2],
        "optimiser": ["adamax", "adam"],
    }
    jobs = sweep_inline(tiny_spec(methods=[row], figures=figures | {"noise_rate": 0.2}), tmp_path)
    trained = {(job.config.method.q, job.config.training.optimiser) for job in jobs}
    assert trained == {(0.4, "adam"), (0.2, "adam"), (0.9, "adam"), (0.4, "adamax")}
    assert "Effect of optimiser with q = 0.4" in lnrc.report(tmp_path).read_text()
    assert sorted(path.name for path in tmp_path.glob("report/fig*.png")) == [
        "fig1.png",
        "fig2.png",
    ]
