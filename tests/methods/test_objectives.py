"""Each method's objective on logits that are given, against values worked out by hand."""

import math
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
import torch
from torch import nn

from lnrc.methods import confident_learning
from lnrc.methods.learner import Batch
from lnrc.methods.with_label_model import WithLabelModel
from tests.support import WITH_NETWORK, default_method, setup_of


class Fixed(nn.Module):
    def __init__(self, logits):
        super().__init__()
        self.logits = nn.Parameter(logits.clone())

    def forward(self, pairs):
        return self.logits


def with_probabilities(*of_label_one):
    p = torch.tensor(of_label_one)
    return torch.stack([1 - p, p], 1).log()


def learner(name, *logits, epochs=6, **params):
    undecided = SimpleNamespace(posterior=lambda: np.full(len(logits[0]), 0.5))
    networks = iter([Fixed(each) for each in (*logits, *logits)])
    setup = setup_of(lambda: next(networks), np.ones(len(logits[0]), np.int8), epochs)
    with (
        patch.object(WithLabelModel, "label_model", lambda *_: undecided),
        patch.object(confident_learning, "plain_probabilities", lambda _: undecided.posterior()),
    ):
        return default_method(name, epochs, **params).learns_as().learner(setup)


def step(built, elapsed=5.0, labels=None):
    count = len(built.network.logits)
    labels = torch.ones(count, dtype=torch.int64) if labels is None else torch.tensor(labels)
    built.zero_grad()
    objective = built(Batch(None, labels, torch.arange(count), elapsed)).objective
    objective.backward()
    return objective.item()


def learnt_from(network):
    return (network.logits.grad[:, 1] != 0).tolist()


@pytest.mark.parametrize(
    ("name", "params", "networks"),
    [("co-teaching", {"forget": 0}, 2), ("gce", {"q": 1e-7}, 1), ("forward", {"rho": 0}, 1)],
)
def test_limits_that_equal_cross_entropy(name, params, networks):
    logits, labels = with_probabilities(0.9, 0.2, 0.6), [1, 1, 0]
    built = learner(name, logits, **params)
    expected = -math.log(0.9 * 0.2 * 0.4) / 3
    assert step(built, labels=labels) / networks == pytest.approx(expected, rel=1e-5)
    gradient = torch.tensor([[0.1, -0.1], [0.8, -0.8], [-0.6, 0.6]]) / 3
    for parameter in built.parameters():
        torch.testing.assert_close(parameter.grad, gradient)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        *((name, {}) for name in WITH_NETWORK),
        ("forward", {"rho": 0}),
        ("gce", {"kappa": 0.5}),
        ("self-paced", {"weighting": "linear"}),
    ],
)
@pytest.mark.parametrize("rows", [[[100, -100]], [[-100, 100]], [[100, -100], [-100, 100]]])
def test_extreme_logits_and_a_batch_of_one_stay_finite(name, params, rows):
    built = learner(name, torch.tensor(rows, dtype=torch.float32), **params)
    for epoch in (0, 5):
        built.begin_epoch(epoch)
        assert math.isfinite(step(built, epoch))
        assert all(p.grad.isfinite().all() for p in built.parameters() if p.requires_grad)


def test_guided_learns_between_label_and_posterior_and_tests_the_mean_of_its_weights():
    built = learner("guided", with_probabilities(0.5), with_probabilities(0.8), memory=2)
    assert step(built, 0) == pytest.approx(-0.75 * math.log(0.8) - 0.25 * math.log(0.2))
    # A step is an epoch here. The memory is 0 at first, 1 after three epochs, and then 2.
    for elapsed, weight, mean in [(0, 4, 4), (3, 8, 6), (30, 0, 4)]:
        step(built, elapsed)
        built.student.logits.data.fill_(weight)
        built.end_step()
        assert built.network.logits.tolist() == [pytest.approx([mean, mean])]


def test_gce():
    built = learner("gce", with_probabilities(0.25, 0.64), q=0.5)
    assert step(built) == pytest.approx((1.0 + 0.4) / 2)


def test_truncation_begins_after_the_warm_up_and_lets_a_pair_return():
    built = learner("gce", with_probabilities(0.25, 0.64), q=0.5, kappa=0.3, warm_up=2)
    for epoch, expected in enumerate([[True, True], [True, True], [False, True]]):
        built.begin_epoch(epoch)
        step(built, epoch)
        assert learnt_from(built.network) == expected
    built.network.logits.data = with_probabilities(0.8, 0.1)
    step(built, 2.5)
    built.begin_epoch(3)
    step(built, 3)
    assert learnt_from(built.network) == [True, False]


def test_truncation_never_drops_every_pair():
    built = learner("gce", with_probabilities(0.1, 0.2), kappa=0.5, warm_up=1)
    step(built, 0)
    built.begin_epoch(1)
    step(built, 1)
    assert learnt_from(built.network) == [True, True]


def test_forward():
    built = learner("forward", with_probabilities(0.9, 0.9), rho=0.2)
    assert step(built, labels=[1, 0]) == pytest.approx(-math.log(0.74 * 0.26) / 2)


def test_the_noise_layer_is_learned_and_penalised():
    built = learner("noise-layer", with_probabilities(0.75), beta=0.1, gain=2)
    # Ψ·p = (0.5, 1.5), and ‖Ψ‖² = 8.
    assert step(built) == pytest.approx(math.log(1 + math.exp(-1)) + 0.05 * 8)
    assert built.psi.grad.all()


def test_each_co_teacher_learns_from_what_the_other_finds_easy():
    logits = with_probabilities(0.9, 0.8, 0.7, 0.1), with_probabilities(0.2, 0.6, 0.7, 0.8)
    built = learner("co-teaching", *logits, rho=0.25)
    expected = -(math.log(0.8 * 0.7 * 0.1) + math.log(0.2 * 0.6 * 0.7)) / 3
    assert step(built) == pytest.approx(expected)
    assert learnt_from(built.network) == [False, True, True, True]
    assert learnt_from(built.peer) == [True, True, True, False]
    assert built.clipped_apart() == [built.network, built.peer]


def test_co_teaching_ramps_by_the_step_and_keeps_at_least_one():
    method = default_method("co-teaching", rho=0.4, ramp=2)
    assert method.kept(100, torch.tensor([0, 0.5, 2, 9])).tolist() == [100, 90, 60, 60]
    assert default_method("co-teaching", rho=0.49, forget=2).kept(1, torch.tensor(9.0)) == 1


@pytest.mark.parametrize(("weighting", "expected"), [("hard", 1.5), ("linear", 4 / 3)])
def test_self_paced_weights(weighting, expected):
    # The losses are 1 to 5, so γ = 3, and the linear weights are 2/3 and 1/3.
    logits = with_probabilities(*(math.exp(-loss) for loss in range(1, 6)))
    built = learner("self-paced", logits, weighting=weighting, start=0.5)
    assert step(built, 0.9) == pytest.approx(3)
    assert step(built, 1) == pytest.approx(expected)
    assert learnt_from(built.network) == [True, True, False, False, False]


def test_the_self_paced_quantile_rises_from_start_to_end():
    method = default_method("self-paced", start=0.5, end=0.9, warm_up=1)
    assert method.quantile(torch.tensor([1, 3, 5]), 6).tolist() == pytest.approx([0.5, 0.7, 0.9])


def test_self_paced_selects_something_from_equal_losses():
    assert step(learner("self-paced", with_probabilities(0.5, 0.5))) == pytest.approx(math.log(2))


def test_elr_follows_its_papers_formula():
    built = learner("elr", with_probabilities(0.75), strength=2, momentum=0.5)
    # ‖p‖² is 0.625, and the target is p / 2 after one step and 3p / 4 after two.
    for share in (0.5, 0.75):
        batch = Batch(None, torch.tensor([1]), torch.tensor([0]), 0)
        expected = -np.log(0.75) + 2 * np.log(1 - share * 0.625)
        assert built(batch).objective.item() == pytest.approx(expected, abs=1e-6)


def test_symmetric_cross_entropy_follows_its_papers_formula():
    method = default_method("sce", alpha=0.1, beta=2)
    losses = method.losses(with_probabilities(0.75, 0.75), torch.tensor([1, 0]))
    expected = [-0.1 * np.log(0.75) + 2 * 4 * 0.25, -0.1 * np.log(0.25) + 2 * 4 * 0.75]
    assert losses.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("pruning", "second"), [("noise_rate", 0), ("off_diagonal", 1)])
def test_confident_learning_against_a_joint_worked_out_by_hand(pruning, second):
    # The thresholds are 0.575 for no match and 0.65 for a match. The confident joint is
    # [[2, 1], [1, 3]], which the classes' sizes of 5 make [[10/3, 5/3], [5/4, 15/4]].
    of_match = np.array([0.9, 0.5, 0.45, 0.175, 0.1, 0.1, 0.5, 0.8, 0.9, 0.95])
    labels = np.repeat([0, 1], 5).astype(np.int8)
    weights = default_method("confident-learning", pruning=pruning).pair_weights(of_match, labels)
    no, yes = (10 / 3 + 5 / 4) / (10 / 3), (5 / 3 + 15 / 4) / (15 / 4)
    assert weights == pytest.approx([0, second * no, no, no, no, 0, yes, yes, yes, yes])
