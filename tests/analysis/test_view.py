"""One report from several sweeps, and the choice of the baseline."""

import pandas as pd
import pytest

import lnrc
from tests.support import sweep_inline, tiny_spec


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
    assert (text.count("(n=2)"), text.count("(n=3)")) == (2, 1)


def test_other_data_under_one_name_is_said_and_never_compared(sweeps, tmp_path, caplog):
    cells, text = table_of(sweeps, tmp_path, "first", "other")
    assert set(cells.dataset) == {"tiny (first)", "tiny (other)"}
    assert cells.query("dataset == 'tiny (other)'").gain.isna().all()
    for said in (text, caplog.text, (tmp_path / "report/index.html").read_text()):
        assert "The data differ: tiny has other pairs" in said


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
