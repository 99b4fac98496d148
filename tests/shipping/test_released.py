"""Models, sweeps and audits as earlier releases wrote them. Never regenerate these."""

import shutil

import pandas as pd
import pytest

import lnrc
from tests.support import ROOT

SWEEP = ROOT / "tests/store/format2"
EXPORTED = pd.read_csv(SWEEP / "predictions.csv")


@pytest.mark.parametrize("name", ["format1", "format2", "format3"])
def test_a_model_of_an_earlier_release_gives_the_predictions_that_it_gave(name):
    stored = ROOT / "tests/shipping" / name
    expected = pd.read_csv(stored / "predictions.csv", keep_default_na=False)
    found = lnrc.predict(stored, expected[["text_a", "text_b"]])
    assert found.probability.tolist() == pytest.approx(expected.probability.tolist(), abs=1e-4)


def test_a_sweep_of_format_2_gives_the_results_that_it_gave():
    before = pd.read_csv(SWEEP / "sweep/results.csv")
    columns = ["dataset", "method", "dev_accuracy", "test_accuracy"]
    pd.testing.assert_frame_equal(lnrc.results(SWEEP / "sweep")[columns], before[columns])


@pytest.mark.parametrize(
    ("dataset", "spec"),
    [(name, "spec.yaml") for name in EXPORTED.columns[2:]] + [("pairs", "sweep/repeat/spec.yaml")],
)
def test_a_sweep_of_format_2_exports_the_model_that_it_did(tmp_path, dataset, spec):
    others = [f"datasets.{name}=null" for name in EXPORTED.columns[2:] if name != dataset]
    lnrc.export(SWEEP / spec, others, sweep=SWEEP / "sweep", out=tmp_path)
    found = lnrc.predict(tmp_path, EXPORTED[["text_a", "text_b"]]).probability
    assert found.tolist() == pytest.approx(EXPORTED[dataset].tolist(), abs=1e-4)


def test_an_audits_verdicts_still_match_and_are_still_its_sample(tmp_path):
    folder = shutil.copytree(ROOT / "tests/auditing/released", tmp_path / "copy")
    before = pd.read_csv(folder / "audit.csv").set_index("row").sort_index()
    audit = lnrc.audit(folder / "pairs.csv", out=folder / "audit.csv", quick=True, vector_size=2)
    after = pd.read_csv(folder / "audit.csv").set_index("row").sort_index()
    assert after.corrected_label.equals(before.corrected_label)
    assert (audit.review.reviewed, audit.review.changed) == (27, 10)
    assert audit.noise_rate_basis == "verdicts"
    assert after.pair_key[11].startswith("p01c819c3e5"), "a browser has it under 1c819c3e5242"
