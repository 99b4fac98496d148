import shutil

import pandas as pd
import pytest

import lnrc
from lnrc.spec_file import load_spec
from lnrc.store.folder import SweepFolder
from tests.support import ROOT, sample_rows, sweep_inline, write_pairs


def test_the_thesis_preset_compares_its_variants_in_both_orders(tmp_path):
    rows = [*sample_rows()[:400], *[("word " * 36, f"long {n}", 0) for n in range(10)]]
    file = write_pairs(tmp_path / "pairs.csv", rows)
    smaller = [
        "sources.qqp.vectors=null",
        "sources.qqp.vector_size=8",
        "model.hidden=4",
        "epochs=2",
    ]
    sweep_inline(load_spec("thesis", [f"sources.qqp.train={file}", *smaller]), tmp_path)
    lnrc.report(tmp_path)
    assert pd.read_csv(tmp_path / "results.csv").groupby("dataset").size().tolist() == [8, 8]
    assert lnrc.status(tmp_path).trainings == 16
    assert (tmp_path / "report/curves.png").exists()

    honest, leaky = SweepFolder(tmp_path).manifest().datasets.values()
    assert (honest.train_pairs + honest.long_pairs_left_out, honest.test_pairs) == (246, 82)
    assert honest.long_pairs_left_out > 0
    assert honest.pairs_also_in_train == 0
    assert 0.5 < leaky.pairs_also_in_train / (leaky.dev_pairs + leaky.test_pairs) < 0.7


@pytest.mark.parametrize(
    "kept", sorted(ROOT.glob("results/*/sweep.json")), ids=lambda path: path.parent.name
)
def test_the_results_page_has_the_figures_of_the_kept_records(kept, tmp_path):
    folder = shutil.copytree(kept.parent, tmp_path / "copy")
    lnrc.report(folder)
    cells = pd.read_csv(folder / "results.csv").groupby(["dataset", "noise", "method"])
    page = (ROOT / "docs/results.md").read_text()
    assert len(cells)
    assert all(f"{100 * mean:.2f}" in page for mean in cells.test_accuracy.mean())
