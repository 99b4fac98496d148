"""Folders as earlier releases wrote them. Never regenerate these."""

import json
import logging
import shutil
from pathlib import Path

import pandas as pd
import pytest

import lnrc
from lnrc.store.folder import SweepFolder
from tests.support import (
    SECOND_RELEASE_SPEC,
    reported,
    rows_with_copies_and_a_long_text,
    sweep_inline,
    tiny_spec,
    write_pairs,
)

AS_BEFORE = {"search": {"selection": "labels"}}


def released(name, tmp_path):
    return shutil.copytree(Path(__file__).with_name(name), tmp_path / "copy")


def test_a_folder_of_format_1_opens_whole(tmp_path):
    folder = SweepFolder(released("format1", tmp_path))
    before = pd.read_csv(folder.root / "results.csv")
    status = lnrc.status(folder.root)
    assert (status.cells_done, status.points_done, status.complete) == (3, 3, True)
    (folder.root / "results.csv").unlink()
    lnrc.report(folder.root)
    assert pd.read_csv(folder.root / "results.csv")[before.columns].equals(before)
    assert (folder.root / "report/fig3.png").exists()
    standard = folder.cell(folder.manifest().places[0].cell)
    assert folder.loss_table(standard.choice.trainings[0]).shape == (2, 80)


def test_given_its_spec_again_it_trains_nothing(tmp_path):
    point = {"dataset": "tiny", "noise_rate": 0.2, "lambda": 0.8, "groups": 3, "k": 2}
    methods = ["standard", "gce", "curriculum"]
    spec = tiny_spec(methods=methods, model={"hidden": 2}, trials=2, figures=point) | AS_BEFORE
    folder = released("format1", tmp_path)
    before = SweepFolder(folder).manifest().places
    assert sweep_inline(spec, folder) == []
    assert SweepFolder(folder).manifest().places == before
    assert lnrc.export(spec, sweep=folder, out=tmp_path / "model").startswith("tiny, 20% noise")


def test_its_checkpoints_are_carried_on(tmp_path, caplog):
    truncated = {"name": "gce", "params": {"kappa": 0.45, "warm_up": 1}}
    spec = tiny_spec(methods=["guided", truncated], model={"hidden": 2}) | AS_BEFORE
    caplog.set_level(logging.INFO, "lnrc")
    folder = released("format1-interrupted", tmp_path)
    jobs = sweep_inline(spec, folder)
    assert caplog.text.count("carrying on after epoch 1") == 2
    losses = {job.label: SweepFolder(folder).run(job.key).epochs[1].loss for job in jobs}
    assert losses == pytest.approx({"guided": 0.79557, "gce": 0.53152}, rel=1e-4)


def test_fields_of_later_releases_are_ignored_at_any_depth(tmp_path):
    path = released("format1", tmp_path) / "sweep.json"
    manifest = json.loads(path.read_text())
    for part in (manifest, manifest["protocol"], manifest["places"][0]["noise"]):
        part["later"] = 1
    path.write_text(json.dumps(manifest))
    assert lnrc.status(path.parent).complete


def second_release(tmp_path, **keys):
    file = write_pairs(tmp_path / "pairs.csv", rows_with_copies_and_a_long_text())
    data = {"copies": {"train": file, "vector_size": 4, **keys}}
    return released("second-release", tmp_path), SECOND_RELEASE_SPEC | {"datasets": data}


@pytest.mark.parametrize("method", ["standard", "guided"])
def test_a_folder_from_before_the_defaults_changed_reports_and_exports_as_it_did(tmp_path, method):
    folder, spec = second_release(tmp_path)
    before, expected = (pd.read_csv(folder / f"{each}.csv") for each in ("results", "predictions"))
    assert reported(folder)[before.columns].equals(before)
    lnrc.export(spec, sweep=folder, method=method, out=tmp_path / "model")
    found = lnrc.predict(tmp_path / "model", expected[["text_a", "text_b"]]).probability
    assert found.tolist() == pytest.approx(expected[method].tolist(), abs=1e-4)
    with pytest.raises(lnrc.InputError, match="no finished cell"):
        lnrc.export(spec, "epochs=3", sweep=folder, out=tmp_path / "model")


@pytest.mark.slow
def test_none_of_its_runs_is_served_under_the_new_defaults(tmp_path):
    folder, spec = second_release(tmp_path)
    assert len(sweep_inline(spec, folder)) == 4


def test_with_the_old_settings_only_the_label_model_is_trained_again(tmp_path):
    folder, spec = second_release(tmp_path, max_tokens=64, split_by="row", raw_rows=True)
    jobs = sweep_inline(spec | AS_BEFORE, folder)
    # Standard's trials tie, and the one that now wins by its log-loss had lost its weights.
    assert [job.label for job in jobs if not job.for_weights] == ["guided"] * 2
