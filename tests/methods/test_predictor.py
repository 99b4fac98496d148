from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
from torch import nn

from lnrc.config.dataset import Dataset
from lnrc.config.noise import Noise
from lnrc.config.training import TrainConfig
from lnrc.label_model.model import LabelModel
from lnrc.loading.datasets import load_corpora
from lnrc.methods.predictor import Predictor
from lnrc.methods.with_label_model import split_export
from lnrc.models import RE2
from lnrc.training.run import Run, RunConfig
from tests.support import CONFIG, config_of, default_method, train, write_pairs


@pytest.fixture(scope="module")
def larger():
    dataset = Dataset(source="synthetic", train_size=1500, dev_size=1500, vector_size=8)
    return load_corpora({"larger": dataset})["larger"][0]


@pytest.mark.parametrize(("refit", "accuracy"), [(False, 0.68), (True, 0.93)])
def test_refitting_mends_a_drifted_threshold_from_noisy_labels(
    larger, monkeypatch, refit, accuracy
):
    # The classes are three deviations apart, so the best threshold gets 93% right.
    drifted = 3.0 * larger.dev.labels + np.random.RandomState(0).randn(1500) + 0.2
    parts, labels = (drifted, np.zeros(1500)), larger.with_noise(CONFIG.noise, 0).dev.labels
    log_odds = Predictor(nn.Identity()).calibrate(parts, labels, refit).log_odds(*parts)
    assert ((log_odds > 0) == larger.dev.labels).mean() == pytest.approx(accuracy, abs=0.03)


@pytest.mark.slow
def test_guided_and_lexical_beat_standard_under_noise_and_estimate_it(larger):
    standard, lexical, guided = (
        train(Run(larger, replace(config_of(name), noise=Noise(rate=0.3)), 0)).record
        for name in ("standard", "lexical", "guided")
    )
    assert min(lexical.test["accuracy"], guided.test["accuracy"]) > standard.test["accuracy"] + 0.03
    assert guided.estimated_rates == pytest.approx((0.3, 0.3), abs=0.08)
    assert guided.examples_seen == standard.examples_seen
    assert 0 < guided.blend.network != 1


@pytest.mark.slow
def test_guided_keeps_up_with_standard_where_words_say_nothing(tmp_path):
    """The two sides have different words for each thing, and the words they share are random."""
    random, rows = np.random.RandomState(0), []
    names = np.array([chr(0x3B1 + n % 24) + chr(0x430 + n // 3) for n in random.permutation(48)])
    names = names.reshape(2, 3, 8)
    for label in random.randint(2, size=5000).tolist():
        thing, other = random.permutation(3)[:2]
        first, second = (" ".join(f"w{n}" for n in random.randint(20, size=2)) for _ in range(2))
        left, right = names[0, thing], names[1, thing if label else other]
        rows.append((f"{random.choice(left)} {first}", f"{second} {random.choice(right)}", label))
    dataset = Dataset(train=write_pairs(tmp_path / "a.csv", rows), vector_size=32, test_size=500)
    corpus, _ = load_corpora({"a": dataset})["a"]
    settings = (
        RE2(hidden=24, dropout=0.1),
        TrainConfig(epochs=7, learning_rate=0.005, batch_size=50),
    )
    standard, lexical, guided = (
        train(Run(corpus, RunConfig(default_method(name), *settings), 0)).record.test["accuracy"]
        for name in ("standard", "lexical", "guided")
    )
    assert lexical < 0.6 < 0.9 < standard
    assert guided > standard - 0.03


@pytest.mark.slow
def test_an_export_holds_the_lexical_model_and_no_word(corpus, monkeypatch):
    run = Run(corpus, config_of("guided"), 0)
    result, fitted = train(run), LabelModel.fit(run.corpus).lexical
    assert "bicycle" in fitted.terms
    assert b"bicycle" not in result.weights
    # The first release's files have the network alone.
    whole, rest = safetensors.torch.load(result.weights), (result.record.blend, run.corpus, None)
    _, refitted = split_export(split_export(whole, *rest)[0], *rest)
    monkeypatch.setattr(LabelModel, "fit", None)
    _, stored = split_export(whole, *rest)
    for lexical in (stored, refitted):
        np.testing.assert_equal(vars(lexical), vars(fitted))
