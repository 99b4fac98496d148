"""The README's commands, as they are written there. Those for QQP get synthetic stand-ins."""

import json
import os
import re
import shlex
import shutil
import sys

import pandas as pd
import pytest

import lnrc
from lnrc.store.folder import SweepFolder
from tests.support import ROOT, run, sample_rows, write_pairs

README = (ROOT / "README.md").read_text()
RESULTS = (ROOT / "docs/results.md").read_text()
TUNING = "tuning", "tuning-full"
TINY = ["epochs=2", "model.hidden=8", "datasets.QQP_10000.train_size=80"]


def shown(start):
    lines = re.findall(rf"(?m)^{start}\b.*", README)
    assert lines
    return [shlex.split(line, comments=True) for line in lines]


def make(command, folder):
    """Run a target with this environment, which has all that the target would install."""
    installed = [f"VENV={sys.prefix}", f"--old-file={sys.prefix}/.runs"]
    done = run(*command, f"--file={ROOT}/Makefile", *installed, cwd=folder, timeout=1800)
    assert done.returncode == 0, done.stderr


@pytest.mark.ray
@pytest.mark.slow
@pytest.mark.skipif("CI" not in os.environ, reason="the whole quickstart is left to CI")
def test_make_quickstart(tmp_path):
    make(*shown("make quickstart"), tmp_path)
    out = tmp_path / "runs/quickstart"
    assert lnrc.status(out).complete
    assert (out / "report/index.html").exists()
    results = pd.read_csv(out / "results.csv")
    assert results.method.nunique() == 7
    clean = results.query("method == 'standard' and noise_rate == 0").groupby("dataset")
    for name, dataset in SweepFolder(out).manifest().datasets.items():
        assert clean.test_accuracy.mean()[name] >= dataset.majority_accuracy + 0.05


@pytest.mark.slow
def test_make_results_rebuilds_the_figures_of_the_results_page(tmp_path):
    kept = tmp_path / "results"
    shutil.copytree(ROOT / "results", kept, ignore=shutil.ignore_patterns("report", "results.*"))
    make(*shown("make results"), tmp_path)
    rebuilt = {path.parent.name: pd.read_csv(path) for path in tmp_path.glob("*/*/results.csv")}
    assert rebuilt.keys() == {path.parent.name for path in ROOT.glob("results/*/sweep.json")}
    halved, whole = (rebuilt.pop(name).query("method == 'standard'") for name in TUNING)
    assert halved.params.tolist() == whole.params.tolist()
    work = [lnrc.trials(kept / name).query("method == 'standard'").epochs for name in TUNING]
    assert f"with {work[0].sum() / work[1].sum():.0%} of its work" in RESULTS
    # The page shows no search of the controls.
    rebuilt["controls"] = rebuilt["controls"].query("method not in ('curriculum', 'co-teaching')")
    for name, results in rebuilt.items():
        shown_score = "test_f1" if name == "real-noise" else "test_accuracy"
        means = results.groupby(["dataset", "noise_rate", "method"])[shown_score].mean()
        for (dataset, rate, method), mean in means.items():
            heading, row, column = where_shown(name, dataset, rate, method)
            assert table_cell(heading, row, column).strip("*").startswith(f"{100 * mean:.2f}")


def where_shown(folder, dataset, rate, method):
    """The section, row and column of the results page that hold a cell of a kept sweep."""
    by_rate = method, f"{rate:.0%}" if rate else "0"
    match folder, method:
        case ("block", _) | ("controls", "standard"):
            return "Table 2's first block", *by_rate
        case "defaults", _:
            return "Three seeds at 40% noise", method, "The defaults"
        case "seeds", "standard" | "curriculum":
            return "Three seeds at 40% noise", method, "The paper's rule"
        case "seeds" | "guided", _:
            return "`lexical` and `guided`", *by_rate
        case "controls", _:
            return "Controls at 40% noise", method, "Accuracy"
        case "examples", _:
            return "SOP and gold loss correction", method, "Accuracy"
        case "real-noise", _:
            return "A sweep on one rater's labels", method, "F1"
        case "bigru", _:
            order = "Split, then swap" if dataset == "Split_first" else "Swap, then split"
            return "The thesis's BiGRU", order, "Accuracy"
    return folder.upper(), *by_rate


def table_cell(heading, row, column):
    """Find the one cell of a section's tables under `column`, in the row that names `row`."""
    section = RESULTS.split(f"# {heading}\n")[1].split("\n#")[0]
    found = []
    for table in re.findall(r"(?m)(?:^\|.*\n)+", section):
        header, _, *rows = ([c.strip() for c in line.split("|")[1:]] for line in table.splitlines())
        named = rf"(?i){re.escape(row)}†?|.*\(`{re.escape(row)}`\)"
        found += [
            r[header.index(column)] for r in rows if column in header and re.fullmatch(named, r[0])
        ]
    assert len(found) == 1, (heading, row, column)
    return found[0]


@pytest.mark.slow
def test_the_sweep_on_qqp(call, tmp_path):
    (tmp_path / "qqp.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", README)[1])
    write_pairs(tmp_path / "pairs.csv", sample_rows()[:200])
    local = [*TINY, "datasets.QQP_10000.train=pairs.csv", "datasets.QQP_10000.vectors=null"]
    estimate, sweep = shown("lnrc sweep qqp.yaml")
    assert "at most 6 to train" in call(*estimate[1:], *local)[1]
    assert call(*sweep[1:], *local, "resources.executor=local")[0] == 0
    assert "Cells: 2 of 2 done" in call(*shown("lnrc status")[0][1:])[1]
    ((_, *where),) = shown("tensorboard")
    listed = run(sys.executable, "-m", "tensorboard.main", *where, "--inspect", cwd=tmp_path).stdout
    assert "dev/accuracy" in listed
    assert "curriculum,0.4,t0,s2" in listed


@pytest.mark.slow
def test_a_preset_on_local_files(call, tmp_path):
    write_pairs(tmp_path / "quora.tsv", sample_rows()[:200])
    (tmp_path / "glove.txt").write_text("how 0.1 0.2 0.3\ndo 0.3 0.1 -0.2\n")
    one_block = [f"datasets.QQP_{size}=null" for size in (20_000, 50_000, 100_000)]
    ((_, *arguments),) = shown("lnrc sweep table2")
    code, out, _ = call(*arguments, *TINY, *one_block, "--dry-run")
    assert code == 0
    assert "Cells and figure points: 32" in out


@pytest.mark.slow
def test_the_notebooks_shard_on_local_files(call, tmp_path):
    write_pairs(tmp_path / "quora.tsv", sample_rows()[:200])
    local = ["sources.qqp.train=quora.tsv", "sources.qqp.vectors=null", "resources.executor=local"]
    local += [f"datasets.QQP_{size}=null" for size in (20_000, 50_000, 100_000)]
    settings = " ".join([*local, *TINY, "trials=1", "seeds=1", "methods=[standard,gce]"])
    names = {}
    for cell in json.loads((ROOT / "examples/shard.ipynb").read_text())["cells"]:
        source = "".join(cell["source"]) if cell["cell_type"] == "code" else ""
        exec(re.sub(r"(?m)^[!%].*", "", source), names)
        names |= {"DRIVE": str(tmp_path), "SETTINGS": settings}
        for command in re.findall(r"(?m)^!lnrc ((?:sweep|report) .*)", source):
            assert call(*shlex.split(command.format(**names)))[0] == 0
    merged = lnrc.merge(*tmp_path.glob("lnrc-runs/table2-*-kept"), out="table2")
    assert 0 < merged.cells_done < merged.cells_total == 9


@pytest.mark.slow
def test_audit_train_and_predict(call, tmp_path):
    write_pairs(tmp_path / "pairs.csv", sample_rows()[:120])
    (tmp_path / "new.csv").write_text("q1,q2\nhow do i buy a car ?,how can one buy a car ?\n")
    write_pairs(tmp_path / "checked.csv", sample_rows()[200:300])
    (tmp_path / "questions.txt").write_text("\n".join(row[0] for row in sample_rows()[:50]))
    commands = shown("lnrc (?:audit|train|threshold|predict|match)")
    results = [call(*words[1:]) for words in commands]
    assert [code for code, _, _ in results] == [0] * 5
    assert "group" in pd.read_csv(tmp_path / "duplicates.csv")
    assert "majority class" in results[1][1]
    assert "unverified" in results[1][1]
    assert (tmp_path / "audit.html").exists()
    assert len((tmp_path / "predictions.csv").read_text().splitlines()) == 2
