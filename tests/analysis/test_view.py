"""One report from several sweeps, and the choice of the baseline."""

import pandas as pd
import pytest

import lnrc
from lnrc.config.spec_file import load_spec
from lnrc.search.plan import make_plan
from tests.support import ROOT, flipped_rows, sample_rows, sweep_inline, tiny_spec, write_pairs


@pytest.fixture(scope="module")
def sweeps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("several")
    other = {"tiny": tiny_spec()["datasets"]["tiny"] | {"train_size": 60}}
    specs = {
        "first": {"methods": ["standard", "gce"]},
        "second": {"methods": ["standard", "forward"], "noise_rates": [0.2, 0.3]},
        "longer": {"epochs": 3, "seeds": 3},
        "other": {"datasets": other},
    }
    for name, changes in specs.items():
        sweep_inline(tiny_spec(**{"seeds": 2} | changes), folder / name)
    return folder


def table_of(sweeps, out, *names, **options):
    lnrc.report(*(sweeps / name for name in names), out=out, **options)
    return pd.read_csv(out / "report/table1.csv"), (out / "report/table1.md").read_text()


def test_a_cell_that_two_sweeps_share_is_shown_once_and_tested_across_them(sweeps, tmp_path):
    cells, text = table_of(sweeps, tmp_path, "first", "second")
    done = cells.dropna(subset="accuracy")
    assert done.method.tolist() == ["standard", "standard", "gce", "forward", "forward"]
    assert done.gain.notna().tolist() == [False, False, True, True, True]
    assert "No sweep of this report has the cell" in text
    assert not (sweeps / "first/report").exists()


def test_a_row_that_differs_is_shown_for_each_sweep_with_its_seeds(sweeps, tmp_path):
    cells, text = table_of(sweeps, tmp_path, "first", "longer")
    assert cells.method.tolist() == ["standard (first)", "gce", "standard (longer)"]
    assert "standard (first) and standard (longer) are kept apart: they differ in epochs" in text
    assert (text.count("(n=2)"), text.count("(n=3)")) == (2, 1)


def test_other_data_under_one_name_is_said_and_never_compared(sweeps, tmp_path, caplog):
    cells, text = table_of(sweeps, tmp_path, "first", "other")
    assert set(cells.dataset) == {"tiny (first)", "tiny (other)"}
    assert cells.query("dataset == 'tiny (other)'").gain.isna().all()
    for said in (text, caplog.text, (tmp_path / "report/index.html").read_text()):
        assert "The data differ: tiny has another split in other than in first" in said


def test_another_baseline_turns_the_difference_round(sweeps, tmp_path):
    usual, _ = table_of(sweeps, tmp_path, "first")
    turned, text = table_of(sweeps, tmp_path, "first", baseline="Tq")
    assert (turned.gain_low[0], turned.gain_high[0]) == (-usual.gain_high[1], -usual.gain_low[1])
    assert "differs from Tq" in text
    with pytest.raises(lnrc.InputError, match="Did you mean 'gce'"):
        table_of(sweeps, tmp_path, "first", baseline="gec")


def test_a_report_replaces_no_file_that_is_not_a_report(sweeps, tmp_path):
    (tmp_path / "results.csv").write_text("mine\n")
    for out, message in ((tmp_path, "is not lnrc's"), (sweeps / "other", "is a sweep's folder")):
        with pytest.raises(lnrc.InputError, match=message):
            table_of(sweeps, out, "first", "second")
    assert (tmp_path / "results.csv").read_text() == "mine\n"
    with pytest.raises(lnrc.InputError, match="needs --out"):
        lnrc.report(sweeps / "first", sweeps / "second")


def test_a_row_with_other_settings_than_the_baseline_is_named_in_every_format(sweeps, tmp_path):
    wider = tiny_spec(methods=["forward"], model={"hidden": 16}, epochs=3, seeds=2)
    sweep_inline(wider, sweeps / "wider")
    cells, text = table_of(sweeps, tmp_path, "first", "wider")
    said = "model.hidden=16, epochs=3, where Standard has model.hidden=8, epochs=2"
    assert cells.other_settings.fillna("").tolist() == ["", "", said]
    assert text.count("§") == 2
    for name in ("table1.md", "table1.tex", "index.html"):
        assert said in (tmp_path / "report" / name).read_text()


def test_two_versions_of_a_plug_in_never_share_a_row(tmp_path):
    code = (ROOT / "examples/elr.py").read_text()
    for name, rate in (("old", 0.1), ("new", 0.2)):
        (tmp_path / "mine.py").write_text(f"{code}\nVERSION = {name!r}\n")
        spec = tiny_spec(methods=[str(tmp_path / "mine.py")], noise_rates=[rate])
        sweep_inline(spec, tmp_path / name)
    cells, text = table_of(tmp_path, tmp_path / "both", "old", "new")
    assert [row[-5:] for row in cells.dropna(subset="mean").method] == ["(old)", "(new)"]
    assert "are kept apart: they differ in code." in text


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"split_seed": 1}, "another split"),
        ({"vector_size": 4}, "other vectors"),
        ({"max_tokens": 3}, "other tokens"),
        ({"train": "flipped.csv"}, "other texts or labels"),
    ],
)
def test_the_part_of_the_data_that_differs_is_named(tmp_path, monkeypatch, change, part):
    monkeypatch.chdir(tmp_path)
    write_pairs(tmp_path / "pairs.csv", sample_rows()[:200])
    write_pairs(tmp_path / "flipped.csv", flipped_rows(200, 0.05)[0])
    data = {"train": "pairs.csv", "vector_size": 8}
    spec = load_spec(tiny_spec(datasets={"one": data, "other": data | change}))
    one, other = make_plan(spec).manifest.datasets.values()
    assert one.differs_from(other) == part
