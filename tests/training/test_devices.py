"""Precision and GPUs. What can be shown without a card is shown on the meta device."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from lnrc.evidence.guide import Guide
from lnrc.methods.base import Learner, Setup
from lnrc.training.stepper import Stepper
from lnrc.training.training import Training
from tests.support import CONDITIONS, CPU, WITH_NETWORK, default_method, train

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
CUDA, META = torch.device("cuda"), torch.device("meta")


def conditions(precision):
    protocol = CONDITIONS.protocol.model_copy(update={"precision": precision})
    model = CONDITIONS.model.model_copy(update={"hidden": 48, "dropout": 0.0})
    return replace(CONDITIONS, model=model, protocol=protocol)


def stepper(corpus, name, device, wanted=CONDITIONS):
    torch.manual_seed(0)
    new_network = partial(wanted.model.build, torch.tensor(corpus.vectors))
    learner = default_method(name).learner(
        Setup(new_network, len(corpus.train), 3, partial(Guide.fit, corpus))
    )
    return Stepper(learner, corpus, wanted, device)


@pytest.mark.parametrize("name", WITH_NETWORK)
def test_no_step_reads_a_value_back(corpus, name):
    on_meta = stepper(corpus, name, META)
    for elapsed in (0, 2.5):
        on_meta.learner.begin_epoch(int(elapsed))
        objective, margins = on_meta.step(np.arange(40), elapsed)
    assert objective.is_meta
    assert margins.shape == (40,)


def test_the_meta_device_would_catch_a_step_that_does(corpus, monkeypatch):
    monkeypatch.setattr(Learner, "objective", lambda _, logits, batch: logits[logits > 0].sum())
    with pytest.raises(NotImplementedError):
        stepper(corpus, "standard", META).step(np.arange(40), 0)


@pytest.mark.parametrize("device", [CPU, pytest.param(CUDA, marks=needs_gpu)], ids=str)
@pytest.mark.parametrize("name", WITH_NETWORK)
def test_a_step_in_bfloat16_is_near_one_in_float32(corpus, name, device):
    exact, rounded = (stepper(corpus, name, device, conditions(p)) for p in ("float32", "bfloat16"))
    margins = [each.step(np.arange(40), 0)[1] for each in (exact, rounded)]
    assert not torch.equal(*margins)
    torch.testing.assert_close(*margins, atol=0.1, rtol=0.05)
    gradients = [
        torch.cat([p.grad.flatten() for p in each.learner.parameters() if p.requires_grad])
        for each in (exact, rounded)
    ]
    assert torch.cosine_similarity(*gradients, dim=0) > 0.97


def test_precision_is_part_of_a_trainings_name(corpus):
    exact, rounded = (
        Training(corpus, conditions(each), default_method("standard"), 0)
        for each in ("float32", "bfloat16")
    )
    assert exact.key != rounded.key
    assert train(rounded).record.dev_accuracy == pytest.approx(
        train(exact).record.dev_accuracy, abs=0.15
    )


@needs_gpu
@pytest.mark.parametrize("name", WITH_NETWORK)
def test_a_step_on_a_gpu_equals_one_on_a_cpu_and_never_waits(corpus, name):
    on_cpu, on_gpu = (stepper(corpus, name, each, conditions("float32")) for each in (CPU, CUDA))
    torch.cuda.set_sync_debug_mode("error")
    try:
        results = [each.step(np.arange(40), 2.5) for each in (on_cpu, on_gpu)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    torch.testing.assert_close(*results, check_device=False, atol=1e-3, rtol=1e-3)


@needs_gpu
def test_a_whole_training_runs_on_a_gpu(corpus):
    record = train(Training(corpus, CONDITIONS, default_method("standard"), 0), CUDA).record
    assert (record.device, len(record.epochs)) == ("cuda", 3)
