import pandas as pd
import pytest

import lnrc
from lnrc.config.spec_file import load_spec
from lnrc.store.folder import SweepFolder
from tests.support import sample_rows, sweep_inline, write_pairs


@pytest.mark.pictures
@pytest.mark.slow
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
