import json
import re
import shutil
import statistics
import subprocess

import pandas as pd
import pytest

import lnrc
from lnrc.utils.cache import read_arrays
from tests.support import ROOT, sample_rows, sweep_inline, tiny_spec, write_pairs

ODD_NAME = "<b>50%_of|a&b</b> $x^$"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """A sweep whose noise-layer cells fail, on data that has the paper's name and on other data."""
    folder = tmp_path_factory.mktemp("report")
    file = write_pairs(folder / "pairs.csv", sample_rows()[:200])
    keys = {"train": file, "dev_size": 40, "test_size": 80, "vector_size": 8}
    spec = tiny_spec(
        datasets={"QQP_10000": keys, ODD_NAME: keys, "QQP": tiny_spec()["datasets"]["tiny"]},
        methods=["standard", "noise-layer", "forward", "curriculum"],
        noise_rates=[0.4, 0],
        seeds=2,
        figures={"dataset": ODD_NAME, "noise_rate": 0.4, "lambda": [0, 0.8], "groups": [1, 2, 3]},
    )
    sweep_inline(spec, folder / "out", fails=lambda job: job.label == "noise-layer" or (
        getattr(job.config.method, "groups", None) == 2
    ))  # fmt: skip
    lnrc.report(folder / "out")
    return folder / "out"


def text(folder, name):
    return (folder / "report" / name).read_text()


def test_results_have_the_contracts_columns_and_a_row_for_each_seed(swept):
    frame = pd.read_csv(swept / "results.csv")
    assert {"dataset", "noise_rate", "method", "seed", "params", "test_f1"} < {*frame.columns}
    assert len(frame) == 3 * 5 * 2
    curriculum = frame[frame.method == "curriculum"].iloc[0]
    assert json.loads(curriculum.params)["lambda"] == 0.8
    assert curriculum.examples_seen == 2 * (27 + 54 + 80)


def test_a_cell_has_our_mean_and_spread_beside_the_published_figure(swept):
    frame = pd.read_csv(swept / "results.csv")
    chosen = frame.query("dataset == 'QQP_10000' and method == 'curriculum' and noise_rate == 0.4")
    seeds = list(100 * chosen.test_accuracy)
    ours = f"{statistics.mean(seeds):.2f} ± {statistics.stdev(seeds):.2f}"
    row = rf"\| Curriculum \| [^|]*\(73\.91\) \| \**{ours}[↑↓‡*]* \(65\.88\) \|"
    assert re.search(row, text(swept, "table2.md"))
    cells = pd.read_csv(swept / "report/table2.csv").set_index(["method", "noise_rate"])
    assert cells.accuracy["curriculum", 0.4] == pytest.approx(statistics.mean(seeds), abs=1e-4)
    assert cells.published["standard", 0.4] == 61.2


def test_synthetic_data_is_labelled_and_has_no_published_figure_whatever_its_name(swept):
    assert "QQP (synthetic)" in text(swept, "table1.md")
    assert pd.read_csv(swept / "report/table1.csv").published.isna().all()


@pytest.mark.parametrize("name", ["table2.md", "table2.tex", "table2.csv", "index.html"])
def test_a_missing_cell_says_why(swept, name):
    assert "Planted fault" in text(swept, name)
    assert "does not run this method without noise" in text(swept, name)


def test_the_page_is_self_contained_and_explains_a_missing_point(swept):
    page = text(swept, "index.html")
    links = re.findall(r'(?:src|href)="([^"]*)"', page)
    kinds = [link.partition(";")[0] for link in links]
    assert {kind[:5] for kind in kinds} == {"data:"}
    assert kinds.count("data:image/png") == kinds.count("data:application/pdf") == 6
    assert not any(b"/Type3" in path.read_bytes() for path in swept.glob("report/*.pdf"))
    assert "No point at N_g = 2" in page
    assert "Forward†" in page


def test_a_users_text_stays_text(swept):
    assert "<b>50%" not in text(swept, "index.html")
    assert r"\<b\>50%\_of\|a\&b" in text(swept, "table1.md")
    assert r"50\%\_of\textbar{}a\&b" in text(swept, "table1.tex")


@pytest.mark.parametrize(
    ("engine", "packages", "label"),
    [("pdflatex", "", "λ=0.5, Δ ≤ ε × β, é"), ("xelatex", ",xeCJK", "课程学习 λ=0.5")],
)
def test_the_latex_compiles(swept, tmp_path, engine, packages, label):
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not installed")
    sweep_inline(tiny_spec(methods=[{"name": "gce", "label": label}]), tmp_path)
    lnrc.report(tmp_path)
    body = text(swept, "table1.tex") + text(swept, "table2.tex") + text(tmp_path, "table1.tex")
    opening = rf"\documentclass{{article}}\usepackage{{booktabs,graphicx{packages}}}"
    (tmp_path / "a.tex").write_text(f"{opening}\\begin{{document}}\n{body}\\end{{document}}")
    done = subprocess.run([engine, "-halt-on-error", "a"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"Missing character" in (tmp_path / "a.log").read_bytes()) == (
        0,
        False,
    )


def test_a_moved_folder_gives_the_same_report_from_its_json_alone(swept, tmp_path, empty_cache):
    ignored = shutil.ignore_patterns("report", "*.csv", "*.npz", "weights", "*.log")
    moved = shutil.copytree(swept, tmp_path / "moved", ignore=ignored)
    lnrc.report(moved)
    for path in (swept / "report").iterdir():
        assert (moved / "report" / path.name).read_bytes() == path.read_bytes(), path.name


def test_the_kept_records_alone_give_the_same_report(swept, tmp_path):
    lnrc.report(swept, keep=tmp_path / "kept")
    # Some cells failed, so the sweep is unfinished and its loss tables are kept too.
    others = [path for path in (tmp_path / "kept").rglob("*.*") if path.suffix != ".json"]
    assert {tuple(read_arrays(path)) for path in others} == {("loss_table",)}
    assert {path.stem for path in (tmp_path / "kept").iterdir()} == {"cells", "sweep", "trainings"}
    assert lnrc.report(tmp_path / "kept").read_text() == text(swept, "index.html")
    with pytest.raises(lnrc.InputError, match="A sweep has run in"):
        lnrc.report(swept, keep=swept)


def test_each_kind_of_noise_has_its_own_column(tmp_path):
    noises = [0.2, {"negative": 0.1, "positive": 0.3}, {"overlap": 0.2}, "given"]
    assert len(sweep_inline(tiny_spec(noise_rates=noises), tmp_path)) == 4
    lnrc.report(tmp_path)
    assert "| 20 | 10/30 | 20 by overlap | given |" in text(tmp_path, "table1.md")
    assert "test labels are unverified" in text(tmp_path, "table1.md")
    assert pd.read_csv(tmp_path / "results.csv").noise.tolist() == [
        "0.2",
        "0.1-0.3",
        "overlap-0.2",
        "given",
    ]


def test_one_seed_claims_no_spread_and_an_earlier_specs_figures_are_removed(swept, tmp_path):
    folder = shutil.copytree(swept, tmp_path / "copy")
    sweep_inline(tiny_spec(methods=["standard", "gce"]), folder, stop_after=1)
    lnrc.report(folder)
    assert "±" not in text(folder, "table1.md")
    assert re.search(r"\| Tq \(gce\) \| pending \|", text(folder, "table1.md"))
    assert {path.name for path in folder.glob("report/*.png")} == {"scores.png"}


def test_a_model_that_predicts_one_class_is_flagged(tmp_path):
    rows = [("same words", f"every time {i}", int(i % 20 == 0)) for i in range(200)]
    data = {"rare": {"train": write_pairs(tmp_path / "rare.csv", rows), "vector_size": 8}}
    sweep_inline(tiny_spec(datasets=data, noise_rates=[0]), tmp_path / "out")
    lnrc.report(tmp_path / "out")
    assert re.search(r"\| Standard \| [\d.]+‡", text(tmp_path / "out", "table1.md"))
    assert "predicts one class" in text(tmp_path / "out", "index.html")


def test_a_table_shows_any_metric_also_of_the_first_releases_runs(tmp_path):
    folder = shutil.copytree(ROOT / "tests/store/format1", tmp_path / "old")
    lnrc.report(folder, metric="auc")
    results, table = pd.read_csv(folder / "results.csv"), pd.read_csv(folder / "report/table1.csv")
    means = 100 * results.groupby("method").test_auc.mean()
    assert table.groupby("method")["mean"].mean().tolist() == pytest.approx(
        means.tolist(), abs=1e-3
    )
    assert "Test AUC (%)" in (folder / "report/table1.md").read_text()
    assert pd.read_csv(folder / "trials.csv").epochs.notna().all()
    for path in folder.glob("trainings/*.npz"):
        path.unlink()
    lnrc.report(folder, metric="auc")
    assert "not recorded" in (folder / "report/table1.md").read_text()
