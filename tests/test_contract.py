"""Every built-in goes through the contract that plug-ins must keep."""

from dataclasses import replace

import pytest

from lnrc.methods import METHODS, Standard
from lnrc.models import MODELS
from lnrc.plugin import check_method, check_model
from lnrc.registry import make_model
from lnrc.training.training import Training
from tests.support import CONDITIONS, default_method, train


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


def test_every_method_trains_with_every_model(corpus, model):
    conditions = replace(CONDITIONS, model=model)
    table = train(Training(corpus, conditions, Standard(), 0)).arrays["loss_table"]
    records = [
        train(Training(corpus, conditions, default_method(name), 0, table)).record
        for name in METHODS
    ]
    assert all(record.test for record in records)
    assert len({record.epochs[-1].loss for record in records}) == len(METHODS)
