from typing import get_args

import pytest
import torch

from lnrc.config.training import TrainConfig
from lnrc.training.loop import Trainer
from lnrc.training.optimisers import QHAdam, learning_rate, make_optimiser
from lnrc.training.run import Run
from tests.support import CONFIG, EAGER, train


def descend(kind, gradients, **options):
    weight = torch.zeros_like(gradients[0], requires_grad=True)
    optimiser = kind([weight], lr=0.1, **options)
    for gradient in gradients:
        weight.grad = gradient.clone()
        optimiser.step()
    return weight.detach()


def test_qhadam_is_adam_when_both_nus_are_one():
    gradients = torch.randn(30, 5, generator=torch.Generator().manual_seed(0)).double()
    ours = descend(QHAdam, gradients, nus=(1, 1), betas=(0.9, 0.999))
    torch.testing.assert_close(ours, descend(torch.optim.Adam, gradients))


def test_qhadam_against_values_worked_out_by_hand():
    # The first step is 0.1. For the gradients 1 and 4, m̂ = 2.25 / 0.75 and ŝ = 8.25 / 0.75.
    second = 0.1 * (0.3 * 4 + 0.7 * 3) / (0.4 * 16 + 0.6 * 11) ** 0.5
    weight = descend(QHAdam, torch.tensor([[1.0], [4.0]]), nus=(0.7, 0.6), betas=(0.5, 0.5))
    assert weight.item() == pytest.approx(-0.1 - second)


def test_schedules():
    stairs, linear = (
        TrainConfig(learning_rate=2, schedule=each) for each in ("staircase", "linear")
    )
    assert [learning_rate(stairs, e, 0) for e in (0, 1.9, 2, 5)] == pytest.approx([2, 2, 1.8, 1.62])
    assert [learning_rate(linear, 0, s) for s in (0.05, 0.1, 0.55, 1)] == pytest.approx(
        [1, 2, 1, 0]
    )


@pytest.mark.slow
def test_each_optimiser_and_schedule_trains_differently_and_resumes(corpus):
    options = [
        {key: value}
        for key in ("optimiser", "schedule")
        for value in get_args(TrainConfig.model_fields[key].annotation)
        if value != "constant"
    ]
    losses = set()
    for changes in options:
        training = Run(corpus, CONFIG.with_values(changes), 0)
        first, second = Trainer(training, EAGER), Trainer(training, EAGER)
        next(first.epochs())
        second.resume(first.checkpoint())
        last = list(second.epochs())[-1]
        assert last == train(training).record.epochs[-1]
        losses.add(last.loss)
    assert len(losses) == len(options) == 9


def test_the_cosine_schedule_falls_from_the_rate_to_zero():
    cosine = TrainConfig(learning_rate=2, schedule="cosine")
    found = [learning_rate(cosine, 0, share) for share in (0, 1 / 3, 0.5, 1)]
    assert found == pytest.approx([2, 1.5, 1, 0])


@pytest.mark.parametrize("name", get_args(TrainConfig.model_fields["optimiser"].annotation))
def test_weight_decay_shrinks_a_weight_that_has_no_gradient(name):
    def after_a_step(decay):
        weight = torch.nn.Parameter(torch.ones(1))
        weight.grad = torch.zeros(1)
        make_optimiser([weight], TrainConfig(optimiser=name, weight_decay=decay)).step()
        return weight.item()

    assert after_a_step(0.5) < after_a_step(0) == 1
    assert (after_a_step(None) < 1) == (name == "adamw")


def test_a_weight_decay_that_is_the_optimisers_own_moves_no_key(corpus):
    keys = [Run(corpus, CONFIG.with_values({"weight_decay": w}), 0).key for w in (0, 0.01)]
    assert keys[0] == Run(corpus, CONFIG, 0).key != keys[1]
