"""Every built-in goes through the contract that plug-ins must keep."""

from contextlib import nullcontext
from dataclasses import replace

import pytest
import torch

from lnrc.methods import METHODS
from lnrc.methods.base import Method
from lnrc.methods.learner import Learner
from lnrc.models import MODELS
from lnrc.plugin import check_method, check_model
from lnrc.plugins.registry import make_model
from lnrc.training.run import Run
from lnrc.utils.errors import InputError
from tests.support import CONFIG, default_method, sweep_inline, tiny_spec, train


@pytest.fixture(scope="module", params=MODELS)
def model(request, tiny_transformer, tiny_encoder):
    if source := {"hf": tiny_transformer, "siamese": tiny_encoder}.get(request.param):
        return make_model({"name": f"{request.param}:{source}"})
    return make_model({"name": request.param, "hidden": 8})


@pytest.mark.parametrize("name", METHODS)
def test_a_built_in_method_keeps_the_contract(name):
    check_method(default_method(name))


def test_a_built_in_model_keeps_the_contract(model):
    check_model(model)
    assert {"encode", "classify"} <= {*dir(model.build(torch.zeros(1, 8)))}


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


@pytest.mark.parametrize(
    ("factor", "operator"),
    [
        ("torch.rand(())", "rand has a tensor on the CPU"),
        ("batch.labels[torch.randperm(len(logits))].sum()", "randperm has a tensor on the CPU"),
        ("torch.tensor(2.0, device=logits.device)", "tensor.. copies data from the host"),
        ("torch.rand((), device=logits.device)", None),
    ],
)
@pytest.mark.slow
def test_a_claim_to_be_replayable_is_refused_with_the_line_that_uses_the_host(
    tmp_path, factor, operator
):
    (tmp_path / "mixed.py").write_text(f"""import torch
from lnrc.plugin import Learner, Method
class Mixing(Learner):
    def objective(self, logits, batch):
        return super().objective(logits, batch) * {factor}
class Mixed(Method):
    name = "mixed"
    replayable = True
    def learner(self, setup):
        return Mixing(setup.new_network())
""")
    refused = pytest.raises(InputError, match=rf"{operator} \(mixed.py, line 5\)")
    with refused if operator else nullcontext():
        assert len(sweep_inline(tiny_spec(methods=[f"{tmp_path}/mixed.py"]), tmp_path / "out")) == 1


@pytest.mark.slow
def test_a_true_claim_holds_and_an_heir_makes_none():
    class Heir(Fading):
        pass

    check_method(Fading(reads="clock"))
    check_method(Heir(reads="epoch"))
