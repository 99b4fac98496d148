import math
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch

from lnrc.config.dataset import Dataset
from lnrc.config.noise import Noise
from lnrc.label_model.noise_metric import loss_score
from lnrc.loading.datasets import load_corpora
from lnrc.methods import METHODS
from lnrc.models.evaluator import Evaluator
from lnrc.training.loop import Trainer
from lnrc.training.run import NUMERICS, Run
from lnrc.utils.metrics import METRICS
from tests.support import CONFIG, CPU, EAGER, config_of, train, write_pairs

# The last epoch's loss. If one moves, users' stored trainings are stale: raise NUMERICS with it.
GOLDEN = {
    2: {
        "standard": 0.72246,
        "gce": 0.57341,
        "noise-layer": 1.08792,
        "forward": 0.71578,
        "co-teaching": 1.34471,
        "self-paced": 0.79245,
        "curriculum": 0.68337,
        "elr": -0.49468,
        "sce": 2.16584,
        "confident-learning": 1.28280,
        "lexical": 0.68896,
        "guided": 0.70179,
    }
}


@pytest.fixture(scope="module")
def warm_up(corpus):
    return train(Run(corpus, CONFIG, 0))


def training(corpus, warm_up, name):
    return Run(corpus, config_of(name), 0, warm_up.arrays["loss_table"])


@pytest.mark.parametrize("name", METHODS)
def test_golden_losses(corpus, warm_up, name):
    assert len(corpus.train) % CONFIG.training.batch_size == 1
    record = train(training(corpus, warm_up, name)).record
    assert record.epochs[-1].loss == pytest.approx(GOLDEN[NUMERICS][name], rel=1e-3)


def test_a_training_does_not_depend_on_what_ran_before(corpus, warm_up):
    torch.manual_seed(123)
    again = train(training(corpus, warm_up, "standard"))
    assert again.record.epochs == warm_up.record.epochs
    assert again.weights == warm_up.weights


def test_the_loss_table_holds_the_losses_seen_in_training(warm_up):
    table = warm_up.arrays["loss_table"]
    for row, epoch in zip(table, warm_up.record.epochs, strict=True):
        assert loss_score(row[None], 1).mean() == pytest.approx(epoch.loss, rel=1e-5)


def test_the_loss_table_is_in_the_order_of_the_rows(corpus):
    still = {"learning_rate": 1e-12, "model.dropout": 0.0}
    config = replace(CONFIG.with_values(still), noise=Noise())
    same = replace(corpus, test=corpus.train)
    arrays = train(Run(same, config, 0)).arrays
    margins = arrays["test_log_odds"] * (2 * corpus.train.labels - 1)
    assert arrays["loss_table"] == pytest.approx(np.tile(margins, (3, 1)), abs=1e-4)


def test_the_curriculum_runs_every_stage_in_full(corpus, warm_up):
    outcome = train(training(corpus, warm_up, "curriculum"))
    passes = [(epoch.stage, epoch.examples) for epoch in outcome.record.epochs]
    assert passes == [(1, 41)] * 3 + [(2, 81)] * 3 + [(3, 121)] * 3
    assert "loss_table" not in outcome.arrays


def test_the_first_of_the_best_dev_curves_wins_with_its_first_epochs_weights(corpus, monkeypatch):
    config = CONFIG.with_values({"epochs": 2})
    outcomes, first_weights = [], []
    for curve in ([0.8, 0.6], [0.7, 0.7], [math.nan]):
        trainer = Trainer(Run(corpus, config, 0), EAGER)
        right = 2.0 * trainer._run.corpus.dev.labels - 1
        planted = iter(right * np.sign(value - np.arange(0.5, 60) / 60) for value in curve)
        monkeypatch.setattr(trainer._dev, "network_log_odds", lambda _, p=planted: next(p))
        states = [
            safetensors.torch.save(trainer.learner.network.state_dict()) for _ in trainer.epochs()
        ]
        assert len(set(states)) == len(curve)
        first_weights.append(states[0])
        outcomes.append(trainer.result())

    assert [outcome.record.best_epoch for outcome in outcomes] == [1, 1, None]
    assert METRICS["accuracy"].best([outcome.record.dev_score for outcome in outcomes]) == 0
    assert [outcome.weights for outcome in outcomes] == [*first_weights[:2], None]
    network = config.model.build(torch.tensor(corpus.vectors))
    network.load_state_dict(safetensors.torch.load(first_weights[0]))
    tested = Evaluator(corpus, corpus.test.pairs, CONFIG.model, CPU).network_log_odds(network)
    assert (outcomes[0].arrays["test_log_odds"] == tested).all()


def test_empty_texts_keep_everything_finite(tmp_path):
    rows = [("", "", 1), ("", "a question", 0), ("a question", " ", 1), ("one", "two", 0)]
    file = write_pairs(tmp_path / "a.csv", rows)
    empty, _ = load_corpora(
        {
            "a": Dataset(
                train=file, dev=file, test=file, split_by="row", raw_rows=True, vector_size=4
            )
        }
    )["a"]
    outcome = train(Run(empty, CONFIG, 0))
    assert all(np.isfinite(array).all() for array in (empty.overlap, *outcome.arrays.values()))
    assert all(each.isfinite().all() for each in safetensors.torch.load(outcome.weights).values())


@pytest.mark.parametrize("name", METHODS)
def test_a_training_that_is_resumed_after_every_epoch_ends_the_same(corpus, warm_up, name):
    wanted, checkpoint = training(corpus, warm_up, name), None
    while True:
        trainer = Trainer(wanted, EAGER)
        assert checkpoint is None or trainer.resume(checkpoint)
        if next(trainer.epochs(), None) is None:
            break
        checkpoint = trainer.checkpoint()
    resumed, unbroken = trainer.result(), train(wanted)
    assert resumed.record.model_dump(exclude={"seconds"}) == unbroken.record.model_dump(
        exclude={"seconds"}
    )
    assert resumed.weights == unbroken.weights
    np.testing.assert_equal(resumed.arrays, unbroken.arrays)


def test_a_damaged_checkpoint_is_not_used(corpus, warm_up):
    trainer = Trainer(training(corpus, warm_up, "standard"), EAGER)
    checkpoint = bytearray(trainer.checkpoint())
    checkpoint[len(checkpoint) // 2] ^= 1
    assert not trainer.resume(bytes(checkpoint))


def plant_dev_accuracies(monkeypatch, corpus, values):
    right = np.where(corpus.with_noise(CONFIG.noise, 0).dev.labels == 1, 1.0, -1.0)
    planted = (right * np.sign(v - np.arange(0.5, 60) / 60) for v in values)
    monkeypatch.setattr(Evaluator, "network_log_odds", lambda *_: next(planted))


@pytest.mark.parametrize(
    ("method", "epochs"),
    [({}, 4), ({"name": "curriculum", "groups": 2, "order": "random"}, 8)],
)
def test_patience_ends_a_run_but_only_in_its_last_stage(corpus, monkeypatch, method, epochs):
    plant_dev_accuracies(monkeypatch, corpus, [0.6, 0.7, 0.7, *[0.5] * 9])
    config = config_of(values={"epochs": 6, "patience": 2}, **method)
    record = train(Run(corpus, config, 0)).record
    assert (len(record.epochs), record.best_epoch) == (epochs, 2)


@pytest.mark.slow
def test_the_metric_chooses_the_epoch_and_all_are_recorded(corpus):
    config = CONFIG.with_values({"epochs": 8, "learning_rate": 0.05})
    records = {m: train(Run(corpus, replace(config, metric=m), 0)).record for m in METRICS}
    for name, record in records.items():
        values = [epoch.dev[name] for epoch in record.epochs]
        assert record.best_epoch - 1 == (np.argmin if name == "log_loss" else np.argmax)(values)
        assert record.test.keys() > METRICS.keys()
    assert len({record.best_epoch for record in records.values()}) > 1
