import json
import shlex
import shutil
import sys

import pytest

import lnrc
from lnrc.store.folder import SweepFolder
from lnrc.utils import atomic
from lnrc.utils.errors import DamagedRecordError
from tests.support import LOCAL, isolation, run, sweep_inline, tiny_spec, untimed


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    atomic.write(tmp_path / "file", "old")
    with pytest.raises(TypeError), atomic.replacing(tmp_path / "file") as file:
        file.writelines([b"new", None])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_busy_folder_is_refused(tmp_path):
    with SweepFolder(tmp_path).claim(), pytest.raises(lnrc.InputError, match="Another sweep"):
        lnrc.sweep(tiny_spec(), out=tmp_path)


def test_someone_elses_files_are_not_overwritten(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(lnrc.InputError, match="not a sweep folder"):
        lnrc.sweep(tiny_spec(), out=tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "sweep.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(lnrc.InputError, match="Upgrade lnrc"):
        lnrc.status(tmp_path)


def test_a_damaged_record_is_named_and_its_training_counts_again_when_redone(tmp_path):
    (job,) = sweep_inline(tiny_spec(), tmp_path)
    record = tmp_path / "trainings" / f"{job.key}.json"
    record.write_text(record.read_text()[:50])
    status = lnrc.status(tmp_path)
    assert (status.cells_done, status.cells_failed) == (0, 1)
    assert f"trainings/{job.key}.json is damaged" in status.failures["tiny, 20% noise, standard"]
    record.unlink()
    assert sweep_inline(tiny_spec(), tmp_path) == [job]
    status = lnrc.status(tmp_path)
    assert (status.cells_done, status.trainings) == (1, 2)


def test_only_the_winners_weights_are_kept(tmp_path):
    spec = tiny_spec(methods=["gce"], trials=3, seeds=2)
    assert len(sweep_inline(spec, tmp_path)) == 3 + 2
    sweep_inline(spec | {"seeds": 1}, tmp_path)
    (cell,) = (tmp_path / "cells").iterdir()
    winners = json.loads(cell.read_text())["choice"]["trainings"].values()
    assert len(winners) == 2
    assert sorted(path.stem for path in (tmp_path / "weights").iterdir()) == sorted(winners)


@pytest.mark.slow
def test_an_unfinished_sweep_carries_on_from_its_kept_records(tmp_path):
    spec = tiny_spec(methods=["curriculum", "gce"], trials=3)
    unbroken = sweep_inline(spec, tmp_path / "unbroken")
    before = sweep_inline(spec, tmp_path / "first", stop_after=3)
    lnrc.report(tmp_path / "first", keep=tmp_path / "kept")
    after = sweep_inline(spec, shutil.copytree(tmp_path / "kept", tmp_path / "second"))
    assert sorted(job.key for job in before + after) == sorted(job.key for job in unbroken)

    lnrc.report(tmp_path / "second", keep=tmp_path / "kept")
    # Of the finished sweep, only the winners, their defaults and a warm-up are kept.
    kept = [path.suffix for path in (tmp_path / "kept/trainings").iterdir()]
    assert kept == [".json"] * 5
    assert len(kept) < len(unbroken)
    assert untimed(tmp_path / "kept").equals(untimed(tmp_path / "unbroken"))


def test_keeping_an_unfinished_sweep_names_a_damaged_loss_table(tmp_path):
    (warm_up,) = sweep_inline(tiny_spec(methods=["curriculum"]), tmp_path / "out", stop_after=1)
    table = tmp_path / "out/trainings" / f"{warm_up.key}.npz"
    table.write_bytes(table.read_bytes()[:100])
    with pytest.raises(DamagedRecordError, match=table.name):
        lnrc.report(tmp_path / "out", keep=tmp_path / "kept")
    assert not (tmp_path / "kept").exists()


@pytest.mark.parametrize("pattern", ["weights/*", "trainings/*.npz"])
def test_a_file_of_arrays_that_is_cut_short_is_named_and_trained_again(tmp_path, caplog, pattern):
    spec, out = tiny_spec(methods=["standard", "gce"], resources=LOCAL), tmp_path / "out"
    lnrc.sweep(spec, out=out)
    path = out / pattern.replace("*", (out / "trainings.log").read_text().split()[0], 1)
    path = next(path.parent.glob(f"{path.name}*"))
    whole = path.read_bytes()
    path.write_bytes(whole[:-10])
    if pattern.startswith("weights"):
        with pytest.raises(lnrc.InputError, match=f"{path.name} is damaged. Run the sweep again"):
            lnrc.export(spec, sweep=out, method="standard", out=tmp_path / "model")
    assert lnrc.sweep(spec, out=out).trainings == 2 + 1
    assert f"{path} is damaged" in caplog.text
    assert len(path.read_bytes()) == len(whole)


@pytest.mark.slow
def test_a_report_on_a_read_only_folder_names_the_cause_and_the_remedy(tmp_path):
    sweep_inline(tiny_spec(), tmp_path / "out")
    report = f"{shlex.quote(sys.executable)} -m lnrc report out"
    script = f"mount --bind -o ro out out || exit 77; {report}; {report} --out elsewhere"
    if not isolation() or (done := run("sh", "-c", script, cwd=tmp_path)).returncode == 77:
        pytest.skip("cannot mount a read-only folder")
    assert (
        "Read-only file system. `lnrc report` writes it elsewhere if you give --out" in done.stderr
    )
    assert (tmp_path / "elsewhere/report/index.html").exists()
