"""The static engine. A trace stands in for a CUDA graph, since it freezes the same things."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from lnrc.config.dataset import Dataset
from lnrc.loading.datasets import load_corpora
from lnrc.methods.learner import Learner
from lnrc.methods.standard import Standard
from lnrc.models import re2
from lnrc.models.fixed_shapes import Shape, plan_slots
from lnrc.models.re2_static import logits
from lnrc.training.engine import Engine
from lnrc.training.loop import Trainer
from lnrc.training.run import Run
from lnrc.training.static.engine import StaticEngine
from lnrc.training.static.replay import capture, trace
from lnrc.training.static.step import StaticStep
from tests.support import CPU, EAGER, WITH_NETWORK, config_of, sample_rows, train, write_pairs

CUDA = torch.device("cuda")
VARIED = {"optimiser": "adamw", "weight_decay": 0.1, "schedule": "cosine", "swap_pairs": True}


def run_of(corpus, name, values=None, **params):
    config = config_of(name, values, **params)
    needed = config.method.needs_warm_up
    table = train(Run(corpus, config.warm_up, 0)).arrays["loss_table"] if needed else None
    return Run(corpus, config, 0, table)


def losses(result):
    return [epoch.loss for epoch in result.record.epochs]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, {}) for name in WITH_NETWORK),
        ("gce", {"kappa": 0.45}),
        ("self-paced", {"weighting": "linear", "schedule": "linear"}),
        ("standard", VARIED),
        ("standard", {"schedule": "staircase", "weight_decay": 0.01, "model.blocks": 2}),
    ],
)
def test_without_dropout_the_engines_agree(corpus, name, values):
    run = run_of(corpus, name, {"model.dropout": 0.0} | values)
    eager, static = train(run), train(run, StaticEngine(CPU))
    assert (eager.record.engine, static.record.engine) == ("eager", "static")
    assert losses(static) == pytest.approx(losses(eager), rel=1e-4)
    for array, expected in eager.arrays.items():
        np.testing.assert_allclose(static.arrays[array], expected, atol=2e-3)


@pytest.mark.parametrize(
    ("name", "values"),
    # The self-check, which `test_engines` runs, traces every other method.
    [
        *((name, {}) for name in ("standard", "co-teaching", "guided")),
        ("standard", VARIED | {"precision": "bfloat16"}),
    ],
)
@pytest.mark.slow
def test_a_step_traced_once_and_replayed_equals_the_plain_one(corpus, name, values):
    run, recorded = run_of(corpus, name, {"schedule": "cosine", "batch_size": 20} | values), []
    replayed = train(run, StaticEngine(CPU, lambda step: recorded.append(step) or trace(step)))
    plain = train(run, StaticEngine(CPU))
    assert (replayed.record.epochs, replayed.weights) == (plain.record.epochs, plain.weights)
    assert 0 < len(recorded) < replayed.record.examples_seen / 20 / 4


@pytest.mark.slow
def test_a_scalar_logged_in_a_step_is_logged_in_its_replays(corpus, monkeypatch):
    class Logging(Learner):
        def objective(self, logits, batch):
            self.log("rows", batch.rows.sum())
            return super().objective(logits, batch)

    def learner(_, setup):
        built = Logging(setup.new_network())
        built.log = setup.log
        return built

    monkeypatch.setattr(Standard, "learner", learner)
    epochs = train(run_of(corpus, "standard"), StaticEngine(CPU, trace)).record.epochs
    assert [epoch.scalars for epoch in epochs] == [{"rows": sum(range(121)) / 4}] * 3


def test_a_long_text_widens_only_its_own_batch_and_the_engines_still_agree(tmp_path):
    rows = [*sample_rows()[:120], ("very " * 400, "so " * 300, 0)]
    keys = {"dev": write_pairs(tmp_path / "b", sample_rows()[200:260]), "vector_size": 8}
    dataset = Dataset(
        train=write_pairs(tmp_path / "a", rows), test=keys["dev"], test_size=20, **keys
    )
    corpus = load_corpora({"a": dataset})["a"][0]
    sentences, pairs = corpus.sentences, corpus.train.pairs
    usual = Shape.usual(sentences, pairs, 40)
    short, long = plan_slots(sentences, [pairs[:40], pairs[-40:]], usual).shapes
    assert short.width < 200 < 700 <= long.width
    run = run_of(corpus, "standard", {"model.dropout": 0.0, "epochs": 1})
    assert losses(train(run, StaticEngine(CPU))) == pytest.approx(losses(train(run)), rel=1e-4)


def carried_on(run, *engines):
    checkpoint = None
    for engine in engines:
        trainer = Trainer(run, engine)
        assert checkpoint is None or trainer.resume(checkpoint)
        next(trainer.epochs())
        checkpoint = trainer.checkpoint()
    return trainer.result()


@pytest.mark.parametrize("name", ["co-teaching", "guided"])
def test_with_dropout_a_resumed_run_equals_an_unbroken_one(corpus, name):
    run, engine = run_of(corpus, name), StaticEngine(CPU)
    assert carried_on(run, engine, engine, engine).weights == train(run, engine).weights


def test_checkpoints_pass_between_the_engines(corpus):
    run = run_of(corpus, "standard", {"model.dropout": 0.0})
    mixed = carried_on(run, EAGER, StaticEngine(CPU, trace), EAGER)
    assert losses(mixed) == pytest.approx(losses(train(run)), rel=1e-4)


def test_each_step_and_each_network_has_masks_of_its_own(corpus, monkeypatch):
    seeds = []
    monkeypatch.setattr(re2, "logits", lambda *given: seeds.append(given[-1]) or logits(*given))
    train(run_of(corpus, "co-teaching"), StaticEngine(CPU))
    assert len({int(seed) for seed in seeds if seed is not None}) == 2 * 4 * 3


@pytest.mark.slow
def test_trials_share_one_compilation_to_train_and_one_to_score(corpus, monkeypatch):
    graphs = []
    compiled = torch.compile(
        logits,
        fullgraph=True,
        dynamic=False,
        backend=lambda graph, _: graphs.append(graph) or graph,
    )
    monkeypatch.setattr(re2, "compiled_logits", lambda: compiled)
    engine = StaticEngine(CPU, compiled=True)
    trials = [
        ("standard", {}),
        ("standard", {"learning_rate": 0.1, "model.dropout": 0.0}),
        ("gce", {"q": 0.3, "model.dropout": 0.4}),
        ("co-teaching", {}),
        ("guided", {}),
    ]
    for name, values in trials:
        run = run_of(corpus, name, values | {"epochs": 1, "batch_size": 50})
        assert losses(train(run, engine)) == losses(train(run, StaticEngine(CPU)))
    assert len(graphs) == 2


def test_a_worker_keeps_the_corpus_and_the_label_model_between_runs(corpus):
    engine, run = StaticEngine(CPU), run_of(corpus, "guided")
    runs = run, replace(run, config=run.config.with_values({"trust": 0.1})), replace(run, seed=1)
    first, second, other_seed = (Trainer(each, engine).learner for each in runs)
    assert first.network.vectors is other_seed.network.vectors
    assert first.label_model is second.label_model is not other_seed.label_model


@pytest.mark.gpu
@pytest.mark.parametrize("name", WITH_NETWORK)
def test_a_captured_run_equals_an_eager_one_and_never_waits_within_an_epoch(
    corpus, name, monkeypatch
):
    def without_waiting(self, *shape):
        torch.cuda.set_sync_debug_mode("error")
        try:
            take_next(self, *shape)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    run = run_of(corpus, name, {"model.dropout": 0.0})
    engine, take_next = StaticEngine(CUDA, capture, compiled=True), StaticStep._take_next
    expected = losses(train(run, Engine(CUDA)))
    assert losses(train(run, engine)) == pytest.approx(expected, rel=2e-3)
    monkeypatch.setattr(StaticStep, "_take_next", without_waiting)
    assert losses(train(run, engine)) == pytest.approx(expected, rel=2e-3)
