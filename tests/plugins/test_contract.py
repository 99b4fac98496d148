"""Every built-in goes through the contract that plug-ins must keep."""

from dataclasses import replace

import pytest

from lnrc.methods import METHODS
from lnrc.methods.base import Method
from lnrc.methods.learner import Learner
from lnrc.models import MODELS
from lnrc.plugin import check_method, check_model
from lnrc.plugins.registry import make_model
from lnrc.training.run import Run
from lnrc.utils.errors import InputError
from tests.support import CONFIG, default_method, train


@pytest.fixture(scope="module", params=MODELS)
def model(request, tiny_transformer):
    if request.param == "hf":
        return make_model({"name": f"hf:{tiny_transformer}"})
    return make_model({"name": request.param, "hidden": 8})


@pytest.mark.parametrize("name", METHODS)
def test_a_built_in_method_keeps_the_contract(name):
    check_method(default_method(name))


def test_a_built_in_model_keeps_the_contract(model):
    check_model(model)


@pytest.mark.slow
def test_every_method_trains_with_every_model(corpus, model):
    config = replace(CONFIG, model=model)
    table = train(Run(corpus, config, 0)).arrays["loss_table"]
    records = [
        train(Run(corpus, replace(config, method=default_method(name)), 0, table)).record
        for name in METHODS
    ]
    assert all(record.test for record in records)
    assert len({record.epochs[-1].loss for record in records}) == len(METHODS)


class Fading(Method):
    """A loss that fades with time, which it reads as `reads` says."""

    name = "fading"
    replayable = True

    reads: str

    def learner(self, setup):
        class Faded(Learner):
            def begin_epoch(own, epoch):  # noqa: N805
                own.epoch = epoch

            def objective(own, logits, batch):  # noqa: N805
                time = own.epoch if self.reads == "attribute" else getattr(batch, self.reads)
                return super().objective(logits, batch) / (1 + time)

        return Faded(setup.new_network())


@pytest.mark.parametrize(
    ("reads", "cause"), [("attribute", "replayed steps differ"), ("epoch", "Read batch.clock")]
)
@pytest.mark.slow
def test_a_false_claim_to_be_replayable_is_caught(reads, cause):
    with pytest.raises(InputError, match=f"says that it is replayable, but .*{cause}"):
        check_method(Fading(reads=reads))


@pytest.mark.slow
def test_a_true_claim_holds_and_an_heir_makes_none():
    class Heir(Fading):
        pass

    check_method(Fading(reads="clock"))
    check_method(Heir(reads="epoch"))
