"""What a method or a model must do to be swept, tried on a few dozen synthetic pairs.

A sweep runs these checks on each plug-in before it trains anything.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from lnrc.data.corpus import Corpus
from lnrc.errors import InputError, LnrcError
from lnrc.methods import Method, Standard
from lnrc.models import RE2, Model
from lnrc.noise_spec import Noise
from lnrc.registry import explain
from lnrc.settings import Component
from lnrc.spec import Dataset, Protocol
from lnrc.store.corpora import load_corpora
from lnrc.store.folder import Outcome
from lnrc.training.hardware import using_threads
from lnrc.training.loop import Trainer
from lnrc.training.training import Conditions, Training

_CPU = torch.device("cpu")
# These leave a last batch of one pair.
_PAIRS, _BATCH_SIZE = 41, 20


class _BreachError(Exception):
    pass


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
        corpus, conditions = _corpus(vector_size), _conditions(model or RE2(hidden=8), epochs)
        table = None
        if method.needs_warm_up:
            table = _train(Training(corpus, conditions, Standard(), 0)).arrays["loss_table"]
        training = Training(corpus, conditions, method, 0, table)
        _require(
            training.key == Training(corpus, conditions, method, 0, table).key,
            "its stages differ from call to call. Draw random numbers from `task.seed`",
        )
        _check_training(training)


def check_model(model: Model, vector_size: int = 300) -> None:
    """Raise `InputError` unless a model scores each pair by itself, trains and resumes."""
    with _checking(model), torch.no_grad():
        corpus = _corpus(vector_size)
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
        _require(
            all(each.shape != corpus.vectors.shape for each in network.state_dict().values()),
            "the word vectors are in its state dict. Register them with persistent=False",
        )
    with _checking(model):
        _check_training(Training(corpus, _conditions(model, 2), Standard(), 0))


def _check_training(training: Training) -> None:
    unbroken, again, resumed = _train(training), _train(training), _train(training, resuming=True)
    _require(
        unbroken.record.test is not None
        and all(epoch.dev_accuracy is not None for epoch in unbroken.record.epochs),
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


def _train(training: Training, resuming: bool = False) -> Outcome:
    trainer = Trainer(training, _CPU)
    while next(trainer.epochs(), None):
        if resuming:
            checkpoint, trainer = trainer.checkpoint(), Trainer(training, _CPU)
            trainer.resume(checkpoint)
    return trainer.outcome()


def _same(one: Outcome, other: Outcome) -> bool:
    return (one.record.epochs, one.weights) == (other.record.epochs, other.weights)


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise _BreachError(otherwise)


@contextmanager
def _checking(component: Component) -> Iterator[None]:
    try:
        component.check_parameters()
        with using_threads(1):
            yield
    except Exception as error:
        cause = str(error) if isinstance(error, _BreachError | LnrcError) else explain(error)
        raise InputError(
            f"{component.name} breaks the contract of a plug-in: {cause.rstrip('.')}."
        ) from error


def _conditions(model: Model, epochs: int) -> Conditions:
    return Conditions(model, Protocol(epochs=epochs, batch_size=_BATCH_SIZE), Noise(rate=0.2))


@cache
def _corpus(vector_size: int) -> Corpus:
    dataset = Dataset(
        source="synthetic", train_size=_PAIRS, dev_size=20, test_size=20, vector_size=vector_size
    )
    return load_corpora({"contract": dataset})["contract"][0]
