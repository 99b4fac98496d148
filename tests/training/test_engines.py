"""Choosing an engine, the self-check, and each way of falling back."""

import itertools
import json
import logging
import os
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from lnrc.execution.timing import Probe
from lnrc.methods.standard import Standard
from lnrc.models.bigru import BiGRU
from lnrc.models.re2_static import compiled_logits
from lnrc.profiling import doctor
from lnrc.store.folder import SweepFolder
from lnrc.training import engine_choice as engines
from lnrc.training.static import check, verdict
from lnrc.training.static.replay import trace
from lnrc.training.static.step import StaticStep
from tests.support import (
    CONFIG,
    CPU,
    LOCAL,
    WITH_NETWORK,
    config_of,
    run_lnrc,
    sweep_inline,
    tiny_spec,
    untimed,
    write_spec,
)

CUDA = torch.device("cuda")


@pytest.fixture(autouse=True)
def _nothing_remembered(monkeypatch, empty_cache):
    monkeypatch.setattr(engines, "_failed", set())
    monkeypatch.setattr(engines, "_static_fault", verdict.static_fault)


@pytest.fixture
def card(monkeypatch):
    """A card as the verdict sees it. `checks` lists the self-checks, which give `answer`."""
    card = SimpleNamespace(name="H100", capability=(9, 0), answer="", checks=[])
    monkeypatch.setenv("CC", sys.executable)
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", "unused")
    monkeypatch.setattr(verdict, "find_spec", bool)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: card.name)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: card.capability)
    monkeypatch.setattr(verdict, "_run_check", lambda *a: card.checks.append(a) or card.answer)
    return card


def choice(asked="auto", config=CONFIG, device=CUDA):
    said = []
    engine = engines.choose_engine(asked, config, device, lambda *message: said.append(message))
    return engine.name, [each for each in said if each[1] != engines._FIRST_USE]


def test_auto_is_static_on_a_gpu_alone_and_its_verdict_is_kept_by_card(card):
    assert choice(device=CPU) == choice("eager") == ("eager", [])
    assert choice("static", device=CPU) == ("static", [])
    assert not card.checks
    assert choice() == choice() == ("static", [])
    assert len(card.checks) == 1
    card.name, card.answer = "T4", "Replayed steps differ."
    name, [(level, text)] = choice()
    assert (name, level) == ("eager", logging.WARNING)
    assert "Replayed steps differ. `lnrc doctor`" in text


class Inherits(Standard):
    name = "inherits"


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (replace(CONFIG, model=BiGRU()), "bigru has no form in fixed shapes"),
        (replace(CONFIG, method=Inherits()), "does not say that it is replayable"),
        (config_of(values={"optimiser": "qhadam"}), "qhadam cannot be replayed"),
        (config_of(values={"precision": "bfloat16"}), "no bfloat16"),
    ],
)
def test_what_the_static_engine_cannot_run_is_eager_and_the_log_says_why(card, config, cause):
    card.capability = 7, 5
    name, [(_, text)] = choice(config=config)
    assert name == "eager"
    assert cause in text


def test_no_compiler_and_no_triton_each_name_their_remedy(card, monkeypatch):
    monkeypatch.setattr(verdict, "find_spec", lambda name: None)
    assert "needs Triton" in choice()[1][0][1]
    monkeypatch.setenv("CC", "no-such-compiler")
    assert "Install gcc" in choice()[1][0][1]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("kill -SEGV $$", "crashed with status"),
        ("exec sleep 9", "did not end"),
        ("echo CUDA out of memory; exit 1", "out of memory"),
    ],
)
def test_a_check_that_ends_with_no_verdict_fails_only_once(tmp_path, monkeypatch, script, cause):
    (python := tmp_path / "python").write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setattr(verdict, "_CHECK_SECONDS", 1)
    assert cause in verdict.static_fault(CPU, "float32")
    python.write_text("#!/bin/sh\necho\n")
    assert verdict.static_fault(CPU, "float32") is None


def test_doctor_says_what_bfloat16_would_save(call, monkeypatch):
    monkeypatch.setattr(doctor, "static_fault", lambda *_, **__: None)
    monkeypatch.setattr(doctor, "_time_steps", lambda engine: Probe(5, 1, 1, Probe(3, 1, 1)))
    assert "1.7 times as fast: precision=bfloat16 saves 4.0 hours in 10" in call("doctor")[1]


def test_doctor_checks_every_precision_afresh(card, monkeypatch):
    monkeypatch.setattr(doctor, "has_bfloat16", lambda device: True)
    monkeypatch.setattr(doctor, "_time_steps", lambda engine: Probe(1, 1, 1))
    for _ in range(2):
        doctor.doctor()
    assert [precision for _, precision in card.checks] == ["float32", "bfloat16"] * 2


@pytest.mark.parametrize("before", ["/tmp/torchinductor_me", "/mine"])
def test_compiled_code_is_kept_in_the_cache_unless_the_user_names_a_folder(
    monkeypatch, empty_cache, before
):
    monkeypatch.setattr(
        torch, "compile", lambda *_, **__: lambda: torch.compiler.config.recompile_limit
    )
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", before)
    assert compiled_logits.__wrapped__()() == 256
    expected = before if before == "/mine" else str(empty_cache / "compiled")
    assert os.environ["TORCHINDUCTOR_CACHE_DIR"] == expected


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.slow
def test_the_check_catches_a_replay_that_skips_the_optimiser(monkeypatch, precision):
    def faulty(step):
        with monkeypatch.context() as patch:
            patch.setattr(torch.optim.Adam, "step", lambda self: None)
            return trace(step)

    monkeypatch.setattr(check, "trace", faulty)
    assert "standard differ" in check.find_fault(CPU, precision)


@pytest.mark.slow
def test_the_check_allows_for_the_rounding_of_bfloat16(monkeypatch):
    monkeypatch.setattr(check, "trace", lambda step: step() or step)
    assert check.find_fault(CPU, "bfloat16") is None


@pytest.mark.slow
def test_a_failure_in_mid_run_gives_one_warning_and_the_eager_result(tmp_path, monkeypatch, caplog):
    def broken(self, shape, size):
        if next(steps) > 2:
            raise RuntimeError("planted")
        take_next(self, shape, size)

    steps, take_next = itertools.count(), StaticStep._take_next
    monkeypatch.setattr(StaticStep, "_take_next", broken)
    for engine in ("static", "eager"):
        sweep_inline(tiny_spec(seeds=2, resources=LOCAL | {"engine": engine}), tmp_path / engine)
    assert untimed(tmp_path / "static").equals(untimed(tmp_path / "eager"))
    assert caplog.text.count("the eager one took over. RuntimeError: planted") == 1


def test_a_pruned_search_runs_on_the_static_engine_and_no_key_moves(tmp_path):
    space = {"learning_rate": [0.001, 0.01, 0.1]}
    spec = tiny_spec(
        space=space, trials=3, epochs=3, search={"pruner": "halving", "sampler": "grid"}
    )
    jobs = sweep_inline(spec | {"resources": {"engine": "static"}}, tmp_path)
    assert any(job.until for job in jobs)
    assert SweepFolder(tmp_path).run(jobs[-1].key).engine == "static"
    assert sweep_inline(spec, tmp_path) == []


@pytest.mark.slow
def test_doctor_runs_the_real_check_and_names_a_gpu_that_is_out_of_reach(call, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(doctor, "has_bfloat16", lambda device: False)
    for module in ("profiling.doctor", "training.hardware"):
        monkeypatch.setattr(f"lnrc.{module}.driver_version", lambda: "550.54")
    code, out, _ = call("doctor", "--json")
    found = json.loads(out)
    assert (code, found["check_passed"], found["engine"]) == (1, True, "eager")
    assert found["pairs_per_second"].keys() == {"eager", "static"}
    assert ["needs driver 580" in fault for fault in found["faults"]] == [True]


@pytest.mark.gpu
@pytest.mark.ray
def test_all_methods_run_through_ray_tune_on_the_card(tmp_path):
    spec = write_spec(tmp_path, methods=list(WITH_NETWORK), trials=1, resources={"device": "cuda"})
    done = run_lnrc("sweep", spec, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    records = [json.loads(path.read_text()) for path in tmp_path.glob("out/trainings/*.json")]
    assert {(each["device"], each["engine"]) for each in records} == {("cuda", "static")}
