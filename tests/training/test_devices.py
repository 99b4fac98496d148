"""Precision and GPUs. What can be shown without a card is shown on the meta device."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from lnrc import InputError
from lnrc.methods.learner import Learner
from lnrc.models.ops.recurrence import final_states
from lnrc.training import hardware
from lnrc.training.engine import Engine
from lnrc.training.run import Run
from lnrc.training.static.host_use import check_step_stays_on_device
from lnrc.training.step import TrainStep
from tests.support import CONFIG, CPU, EAGER, WITH_NETWORK, config_of, default_method, train

FASTER = {"learning_rate": 0.012}
CUDA, META = torch.device("cuda"), torch.device("meta")


def exact_config(precision, name="standard"):
    return config_of(name, {"precision": precision, "model.hidden": 48, "model.dropout": 0.0})


def stepper(corpus, name, device, config=CONFIG):
    torch.manual_seed(0)
    learner = default_method(name).learner(EAGER.setup(Run(corpus, config, 0)))
    return TrainStep(learner, corpus, config, device)


def step(stepper, elapsed=0):
    return stepper.step(stepper.prepare(np.arange(40), elapsed))


@pytest.mark.parametrize("name", WITH_NETWORK)
def test_no_step_uses_the_host(corpus, name):
    table = np.zeros((3, len(corpus.train)), np.float32)
    check_step_stays_on_device(Run(corpus, config_of(name), 0, table))
    on_meta = stepper(corpus, name, META)
    for elapsed in (0, 2.5):
        on_meta.learner.begin_epoch(int(elapsed))
        objective, margins, _ = step(on_meta, elapsed)
    assert objective.is_meta
    assert margins.shape == (40,)


def test_the_meta_device_would_catch_a_step_that_does(corpus, monkeypatch):
    monkeypatch.setattr(Learner, "objective", lambda _, logits, batch: logits[logits > 0].sum())
    with pytest.raises(NotImplementedError):
        step(stepper(corpus, "standard", META))


@pytest.mark.parametrize("device", [CPU, pytest.param(CUDA, marks=pytest.mark.gpu)], ids=str)
@pytest.mark.parametrize("name", WITH_NETWORK)
def test_a_step_in_bfloat16_is_near_one_in_float32(corpus, name, device):
    exact, rounded = (
        stepper(corpus, name, device, exact_config(p)) for p in ("float32", "bfloat16")
    )
    margins = [step(each)[1] for each in (exact, rounded)]
    assert not torch.equal(*margins)
    torch.testing.assert_close(*margins, atol=0.1, rtol=0.05)
    gradients = [
        torch.cat([p.grad.flatten() for p in each.learner.parameters() if p.requires_grad])
        for each in (exact, rounded)
    ]
    assert torch.cosine_similarity(*gradients, dim=0) > 0.97


def test_a_run_in_bfloat16_has_its_own_key_and_follows_one_in_float32(corpus):
    exact, rounded = (Run(corpus, exact_config(each), 0) for each in ("float32", "bfloat16"))
    assert exact.key != rounded.key
    expected, found = (train(run).arrays["loss_table"][0] for run in (exact, rounded))
    # A run with another seed, or with a fifth more learning rate, is outside these bounds.
    others = [replace(exact, seed=1), replace(exact, config=exact.config.with_values(FASTER))]
    gaps = [abs(train(run).arrays["loss_table"][0] - expected).mean() for run in others]
    assert 0 < abs(found - expected).mean() < 0.05 * abs(expected).mean() < min(gaps)


@pytest.mark.gpu
@pytest.mark.parametrize("name", WITH_NETWORK)
def test_a_step_on_a_gpu_equals_one_on_a_cpu_and_never_waits(corpus, name):
    on_cpu, on_gpu = (stepper(corpus, name, each, exact_config("float32")) for each in (CPU, CUDA))
    torch.cuda.set_sync_debug_mode("error")
    try:
        results = [step(each, 2.5) for each in (on_cpu, on_gpu)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    torch.testing.assert_close(*results, check_device=False, atol=1e-3, rtol=1e-3)


@pytest.mark.gpu
def test_a_whole_training_runs_on_a_gpu(corpus):
    record = train(Run(corpus, CONFIG, 0), Engine(CUDA)).record
    assert (record.device, len(record.epochs)) == ("cuda", 3)


def test_a_card_that_the_build_has_no_kernel_for_is_not_used(monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (7, 0))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla V100")
    monkeypatch.setattr(torch, "ones", fail)
    assert hardware.choose_device("auto") == CPU
    assert "Tesla V100 (sm_70). Install PyTorch's wheel for CUDA 12.6" in caplog.text
    with pytest.raises(InputError, match="cu126"):
        hardware.choose_device("cuda")


def test_a_recurrent_layer_off_the_cpu_runs_in_float32_under_autocast():
    layer, seen = torch.nn.GRU(4, 4, device=META), []
    layer.register_forward_pre_hook(
        lambda _, given: seen.append((given[0].data.dtype, torch.is_autocast_enabled("cuda")))
    )
    torch.set_autocast_enabled("cuda", True)
    try:
        final_states(layer, torch.zeros(3, 4, device=META).bfloat16(), torch.tensor([2, 1]))
    finally:
        torch.set_autocast_enabled("cuda", False)
    assert seen == [(torch.float32, False)]


def test_a_slurm_job_has_only_its_own_cores(monkeypatch):
    monkeypatch.setattr(hardware, "cpu_count", lambda: 64)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "6")
    assert hardware.usable_cores() == 6
