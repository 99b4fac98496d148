"""Sweeps in real processes, while things go wrong."""

import json
import os
import shlex
import sys
import threading
from collections import Counter

import pandas as pd
import psutil
import pytest
import yaml
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

import lnrc
from lnrc.methods import METHODS
from tests.execution.faults import Faulty, logged
from tests.support import LOCAL, ROOT, isolation, run, sweep_inline, untimed, write_spec

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not isolation(), reason="needs a namespace to end what a kill leaves behind"
    ),
]
SIX = [0.7, 0.1, 0.2, 0.3, 0.4, 0.5]


def entry(q, **more):
    return {"name": "faulty", "label": f"q{q}", "params": {"q": q}, "space": {}} | more


def sweep(folder, faults=(), *overrides, **env):
    env |= {"FAULTS": json.dumps(faults), "FAULT_LOG": str(folder / "log"), "PYTHONPATH": str(ROOT)}
    command = sys.executable, "-m", "tests.execution.faults", "sweep", "spec.yaml", "--out", "out"
    return run(*command, *overrides, cwd=folder, env=os.environ | env)


def declaring(cores, cards):
    resources = json.dumps({"CPU": cores, "GPU": cards})
    return {"RAY_OVERRIDE_RESOURCES": resources, "CUDA_VISIBLE_DEVICES": "6,7,8,9"[: 2 * cards - 1]}


def epochs_begun(folder):
    return Counter((e["q"], e["epoch"]) for e in logged(folder / "log") if e["kind"] == "epoch")


def stored(folder):
    """All that trainings leave, less their timings."""
    records = {
        p.name: json.loads(p.read_text()) | {"seconds": 0} for p in folder.glob("trainings/*.json")
    }
    weights = {path.name: path.read_bytes() for path in folder.glob("weights/*")}
    return records, weights, untimed(folder).to_csv()


@pytest.mark.ray
def test_six_trials_survive_three_signals_to_the_driver(tmp_path, monkeypatch):
    search = entry(0, params={"kappa": 0.45, "warm_up": 1}, space={"q": SIX})
    resources = {"max_concurrent": 1, "checkpoint_seconds": 0, "executor": "local"}
    spec = write_spec(tmp_path, methods=[search], trials=6, epochs=3, resources=resources)
    faults = [
        {"kind": "SIGKILL", "q": SIX[2], "epoch": 2},
        {"kind": "SIGTERM", "q": SIX[3], "epoch": 1},
        {"kind": "SIGINT", "q": SIX[4], "epoch": 1},
    ]
    assert sweep(tmp_path, faults).returncode not in (0, 1, 2)
    assert lnrc.status(tmp_path / "out").trainings == 2

    table, said = tmp_path / "out/report/table1.md", ""
    for executor in ("ray", "local"):
        interrupted = sweep(tmp_path, faults, f"resources.executor={executor}")
        assert interrupted.returncode == 130
        assert "pending" in table.read_text()
        table.unlink()
        said += interrupted.stderr
    assert "carrying on after epoch 2" in said
    assert "Traceback" not in said
    assert "SIGTERM" not in said

    monkeypatch.setitem(METHODS, "faulty", Faulty)
    monkeypatch.setenv("FAULT_LOG", str(tmp_path / "log"))
    assert lnrc.sweep(spec, out=tmp_path / "out").complete
    assert epochs_begun(tmp_path) == {(q, epoch): 1 for q in SIX for epoch in range(3)}
    assert lnrc.status(tmp_path / "out").trainings == 6
    assert not (tmp_path / "out/checkpoints").exists()

    sweep_inline(spec, tmp_path / "unbroken")
    assert stored(tmp_path / "out") == stored(tmp_path / "unbroken")


@pytest.mark.ray
def test_halving_killed_within_a_rung_ends_on_two_workers_as_on_one(tmp_path, monkeypatch):
    row = entry(0, params={}, space={"q": SIX})
    search, resources = {"pruner": "halving", "metric": "log_loss"}, {"checkpoint_seconds": 0}
    spec = write_spec(
        tmp_path, methods=[row], trials=6, epochs=8, search=search, resources=resources
    )
    faults = [{"kind": "SIGKILL", "q": SIX[0], "epoch": 3}]
    assert sweep(tmp_path, faults, "resources.executor=local").returncode not in (0, 1, 2)
    assert sweep(tmp_path, faults).returncode == 0
    assert set(epochs_begun(tmp_path).values()) == {1}

    monkeypatch.setitem(METHODS, "faulty", Faulty)
    monkeypatch.setenv("FAULT_LOG", str(tmp_path / "log"))
    sweep_inline(spec, tmp_path / "unbroken")
    assert stored(tmp_path / "out") == stored(tmp_path / "unbroken")
    trials = untimed(tmp_path / "out", lnrc.trials)
    assert trials.equals(untimed(tmp_path / "unbroken", lnrc.trials))
    assert set(trials.epochs) == {2, 4, 8}


@pytest.mark.ray
def test_an_exit_a_hang_and_a_dead_gpu_fail_alone_and_a_dead_raylet_leaves_a_report(tmp_path):
    resources = {"max_concurrent": 1, "epoch_timeout": 15}
    write_spec(tmp_path, methods=[*map(entry, SIX[:5])], resources=resources)
    kinds = {"exit": SIX[0], "hang": SIX[1], "device assert": SIX[2], "kill raylet": SIX[4]}
    faults = [{"kind": kind, "q": q, "times": 9} for kind, q in kinds.items()]
    done = sweep(tmp_path, faults)
    errors = [line for line in done.stderr.splitlines() if line.startswith("Error: ")]
    assert (done.returncode, len(errors)) == (1, 4), done.stderr
    assert "It called sys.exit(3)" in errors[0]
    assert "An epoch took longer than resources.epoch_timeout (15 s)" in errors[1]
    assert "device-side assert" in errors[2]
    assert errors[3].endswith("Nothing finished is lost, and the same command carries on.")
    assert (done.stdout + done.stderr).count("raylet") == 1
    assert [logged(tmp_path / "log").count(fault) for fault in faults] == [1, 1, 1, 1]
    assert pd.read_csv(tmp_path / "out/results.csv").method.tolist() == [f"q{SIX[3]}"]


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """One sweep on Ray with a faked GPU, in which three cells each have a fault of their own."""
    folder = tmp_path_factory.mktemp("troubled")
    methods = [*map(entry, SIX[:3]), {"name": "curriculum", "space": {"groups": [2, 3]}}]
    resources = {"trials_per_gpu": 2, "checkpoint_seconds": 0}
    write_spec(folder, methods=methods, trials=2, resources=resources)
    faults = [
        {"kind": "gpu memory", "q": 0.7, "in_company": 2},
        {"kind": "raise", "q": 0.1, "times": 9},
        {"kind": "kill worker", "q": 0.2, "times": 9},
    ]
    (folder / "card").mkdir()
    return folder, faults, sweep(folder, faults, SMALL_CARD=str(folder / "card"), **declaring(2, 1))


@pytest.mark.ray
def test_two_cells_fail_at_once_and_the_others_finish(troubled):
    folder, faults, done = troubled
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "its worker was lost, so it will run again" in done.stderr
    errors = [line for line in done.stderr.splitlines() if line.startswith("Error: ")]
    assert "q0.1, seed 0 failed: ValueError: Planted fault." in errors[0]
    assert "q0.2, seed 0 failed: Its worker was lost 3 times." in errors[1]
    assert done.stderr.index(errors[1]) < done.stderr.index("2/4 cells · 2 failed")
    assert [logged(folder / "log").count(fault) for fault in faults] == [1, 1, 3]
    table = (folder / "out/report/table1.md").read_text()
    assert table.count("| failed |") == 2
    assert "Planted fault" in table


@pytest.mark.ray
def test_out_of_memory_ends_in_one_trial_on_the_gpu_where_a_curriculum_does_not_deadlock(troubled):
    folder, _, done = troubled
    assert "fewer trials at once on that GPU" in done.stderr
    assert "a GPU that PyTorch cannot use" in done.stderr
    assert [e["gpu"] for e in logged(folder / "log") if e["kind"] == "epoch"][-1] == 0.5
    recipes = [json.loads(p.read_text())["recipe"] for p in folder.glob("out/trainings/*.json")]
    assert [recipe["batch_size"] for recipe in recipes] == [40] * 4


@pytest.mark.ray
def test_an_idle_worker_gives_its_gpu_memory_back(troubled):
    folder, _, done = troubled
    assert "even alone" not in done.stderr
    assert f"q{SIX[0]}" in lnrc.results(folder / "out").method.tolist()


@pytest.mark.ray
def test_every_card_has_a_trial_before_any_has_two(tmp_path):
    write_spec(tmp_path, methods=[*map(entry, SIX[:2])], resources={"trials_per_gpu": 2})
    done = sweep(tmp_path, [{"kind": "meet", "in_company": 2, "times": 2}], **declaring(4, 2))
    assert done.returncode == 0, done.stderr
    assert len({str(e["cards"]) for e in logged(tmp_path / "log") if e["kind"] == "epoch"}) == 2


@pytest.mark.ray
def test_a_training_that_leaks_memory_fails_alone_and_is_named(tmp_path):
    write_spec(tmp_path, methods=[*map(entry, SIX[:3])])
    if (memory := psutil.virtual_memory()).available < 10e9:
        pytest.skip("needs 10 GB of free memory")
    limit = {
        "RAY_memory_usage_threshold": str((memory.total - memory.available + 4e9) / memory.total)
    }
    done = sweep(tmp_path, [{"kind": "leak", "q": SIX[0], "times": 9}], **limit)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    assert f"q{SIX[0]}, seed 0 failed: It does not fit in memory even alone" in done.stderr
    assert len(pd.read_csv(tmp_path / "out/results.csv")) == 2


def test_fifty_trials_stop_on_a_full_disk_and_resume(tmp_path):
    data = {
        "source": "synthetic",
        "train_size": 40,
        "dev_size": 20,
        "test_size": 20,
        "vector_size": 900,
    }
    search = {"methods": ["noise-layer"], "trials": 50, "epochs": 1, "resources": LOCAL}
    write_spec(tmp_path, datasets={"wide": data}, model={"hidden": 2}, **search)
    command = f"{shlex.quote(sys.executable)} -m lnrc sweep spec.yaml --out disk/out"
    script = f"""
        mkdir disk && mount -t tmpfs -o size=700k none disk || exit 77
        {command} 2> full.log; echo $? $(wc -l < disk/out/trainings.log)
        mount -o remount,size=50m disk
        {command} > /dev/null && cp -r disk/out out
    """
    done = run("bash", "-c", script, cwd=tmp_path)
    if done.returncode == 77:
        pytest.skip("cannot mount a small disk")
    code, finished = map(int, done.stdout.split())
    message = (tmp_path / "full.log").read_text()
    assert (code, done.returncode) == (1, 0), done.stderr
    assert 0 < finished < 50
    assert f"The sweep has stopped at {tmp_path}/disk/out" in message
    assert "No space left on device. Nothing finished is lost" in message
    assert "Traceback" not in message
    assert lnrc.status(tmp_path / "out").trainings == 50
    vector_bytes = 70 * 900 * 4
    assert (
        max(path.stat().st_size for path in tmp_path.glob("out/*/*") if path.is_file())
        < vector_bytes
    )
    assert len(list(tmp_path.glob("out/weights/*"))) == 1


def test_a_reader_of_the_studies_sees_them_grow_and_disturbs_nothing(tmp_path):
    spec = write_spec(tmp_path, methods=["gce", "self-paced"], trials=8)
    sweep_inline(yaml.safe_load(spec.read_text()) | {"trials": 1}, tmp_path / "out")
    storage = JournalStorage(JournalFileBackend(str(tmp_path / "out/studies.log")))
    counts, over = [], threading.Event()

    def read():
        while not over.wait(0.02):
            studies = storage.get_all_studies()
            counts.append(sum(storage.get_n_trials(study._study_id) for study in studies))

    reader = threading.Thread(target=read)
    reader.start()
    try:
        assert lnrc.sweep(spec, ["resources.executor=local"], out=tmp_path / "out").complete
    finally:
        over.set()
        reader.join()
    assert (counts[0], counts[-1]) == (2, 16)
    assert len(set(counts)) > 3
