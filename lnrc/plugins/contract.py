"""What a method or a model must do to be swept, tried on a few dozen synthetic pairs.

A sweep runs these checks on each plug-in before it trains anything.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import torch

from lnrc.config.noise import Noise
from lnrc.config.settings import Component
from lnrc.config.training import TrainConfig
from lnrc.loading.datasets import synthetic_corpus
from lnrc.methods import METHODS, Method, Standard
from lnrc.models import RE2, Model
from lnrc.plugins.files import watching_files
from lnrc.plugins.registry import note_opened
from lnrc.store.folder import RunResult
from lnrc.training.engine import Engine
from lnrc.training.hardware import using_threads
from lnrc.training.loop import Trainer
from lnrc.training.run import Run, RunConfig
from lnrc.training.static.engine import StaticEngine
from lnrc.training.static.host_use import check_step_stays_on_device
from lnrc.training.static.replay import trace
from lnrc.utils.errors import InputError, LnrcError, explain

_CPU = torch.device("cpu")
_EAGER = Engine(_CPU)
# These leave a last batch of one pair.
_PAIRS, _BATCH_SIZE = 41, 20


def check_method(
    method: Method, epochs: int = 3, model: Model | None = None, vector_size: int = 300
) -> None:
    """Raise `InputError` unless a method trains, stays finite and resumes as if unbroken."""
    with _checking(method):
        simpler = method.learns_as()
        _require(
            type(simpler) is type(method) or type(simpler).learner is type(method).learner,
            "its `learner` would never run, since `learns_as` names another. Return self there",
        )
        corpus = replace(synthetic_corpus(_PAIRS, vector_size), trusted_size=_PAIRS // 2)
        config = _config(method, model or RE2(hidden=8), epochs)
        table = None
        if method.needs_warm_up:
            table = _train(Run(corpus, config.warm_up, 0)).arrays["loss_table"]
        run = Run(corpus, config, 0, table)
        _require(
            run.key == Run(corpus, config, 0, table).key,
            "its stages differ from call to call. Draw random numbers from `task.seed`",
        )
        _check_run(run)
    is_own_learner = type(simpler) not in METHODS.values()
    if is_own_learner and method.may_be_replayed() and config.model.has_fixed_shapes:
        with _blaming(method):
            _check_replay(run)


def check_model(model: Model, vector_size: int = 300) -> None:
    """Raise `InputError` unless a model scores each pair by itself, trains and resumes."""
    with _checking(model), torch.no_grad():
        corpus = synthetic_corpus(_PAIRS, vector_size)
        network, pairs = model.build(torch.tensor(corpus.vectors)).eval(), corpus.train.pairs[:5]
        together = network(model.collate(corpus, pairs, _CPU))
        _require(
            together.shape == (5, 2),
            f"its logits for 5 pairs must have the shape (5, 2), not {tuple(together.shape)}",
        )
        alone = torch.cat([network(model.collate(corpus, pair[None], _CPU)) for pair in pairs])
        _require(
            torch.allclose(together, alone, atol=1e-4),
            "a pair's logits depend on the rest of its batch. Mask the padding",
        )
        if hasattr(network, "encode") and hasattr(network, "classify"):
            in_two = network.classify(network.encode(model.collate(corpus, pairs, _CPU)))  # type: ignore[operator]
            _require(torch.allclose(in_two, together), "`classify` of `encode` is not `forward`")
        _require(
            all(each.shape != corpus.vectors.shape for each in network.state_dict().values()),
            "the word vectors are in its state dict. Register them with persistent=False",
        )
    with _checking(model):
        _check_run(Run(corpus, _config(Standard(), model, 2), 0))


def check_noise(noise: Noise, vector_size: int = 300) -> None:
    """Raise `InputError` unless a plug-in's noise flips the same labels whenever it is asked."""
    assert noise.plug_in is not None
    with _checking(noise.plug_in):
        corpus = synthetic_corpus(_PAIRS, vector_size)
        once, again = (corpus.with_noise(noise, 0).train.labels for _ in range(2))
        _require((once == again).all(), "its flips differ from call to call. Use `pairs.random`")


def _check_run(run: Run) -> None:
    unbroken, again, resumed = _train(run), _train(run), _train(run, resuming=True)
    _require(
        unbroken.record.test is not None
        and all(not epoch.diverged for epoch in unbroken.record.epochs),
        "its loss or its logits are not finite. Mind a batch of one pair",
    )
    _require(
        _same(unbroken, again),
        "two trainings with one seed differ. Draw random numbers from PyTorch's generator",
    )
    _require(
        _same(unbroken, resumed),
        "a resumed training differs from an unbroken one. Keep all state in buffers",
    )


def _check_replay(run: Run) -> None:
    fault = "it says that it is replayable, but"
    try:
        plain, replayed = (_train(run, StaticEngine(_CPU, record)) for record in (None, trace))
    except Exception as error:
        raise InputError(f"{fault} its step cannot be recorded. {explain(error)}") from error
    _require(
        _same(plain, replayed),
        f"{fault} replayed steps differ from plain ones. Keep all that changes in buffers, "
        "and change them in place",
    )
    try:
        check_step_stays_on_device(run)
    except RuntimeError as error:
        raise InputError(
            f"{fault} a GPU's replay would freeze what it does on the host. {explain(error)}. Keep "
            "constants in buffers, and draw random numbers with device=logits.device"
        ) from error


def _train(run: Run, engine: Engine = _EAGER, resuming: bool = False) -> RunResult:
    trainer = Trainer(run, engine)
    while next(trainer.epochs(), None):
        if resuming:
            checkpoint, trainer = trainer.checkpoint(), Trainer(run, engine)
            trainer.resume(checkpoint)
    return trainer.result()


def _same(one: RunResult, other: RunResult) -> bool:
    return (one.record.epochs, one.weights) == (other.record.epochs, other.weights)


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise InputError(otherwise)


@contextmanager
def _checking(component: Component) -> Iterator[None]:
    """Run some checks, and note the files that a plug-in opens in them."""
    with _blaming(component):
        component.check_parameters()
        with watching_files() as opened:
            yield
        if component.code:
            note_opened(type(component), opened, component.named_files())


@contextmanager
def _blaming(component: Component) -> Iterator[None]:
    try:
        with using_threads(1):
            yield
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, LnrcError) else explain(error)
        raise InputError(
            f"{component.name} breaks the contract of a plug-in: {cause.rstrip('.')}."
        ) from error


def _config(method: Method, model: Model, epochs: int) -> RunConfig:
    training = TrainConfig(epochs=epochs, batch_size=_BATCH_SIZE)
    return RunConfig(method, model, training, Noise(rate=0.2))
