from dataclasses import replace

import numpy as np
import pytest

from lnrc.models.re2 import RE2
from lnrc.noise_spec import Noise
from lnrc.training.training import Training
from tests.support import CONDITIONS, default_method


def key(corpus, name="standard", conditions=CONDITIONS, seed=0, **params):
    table = np.tile(np.linspace(-3, 3, len(corpus.train), dtype=np.float32), (3, 1))
    return Training(corpus, conditions, default_method(name, **params), seed, table).key


def test_a_curriculum_of_one_stage_is_the_standard_training(corpus):
    assert key(corpus, "curriculum", groups=1) == key(corpus)
    assert key(corpus, "curriculum") != key(corpus)


def test_parameters_that_choose_the_same_rows_name_the_same_training(corpus):
    assert key(corpus, "curriculum", k=1) == key(corpus, "curriculum", k=3)
    assert key(corpus, "gce", warm_up=1) == key(corpus, "gce", warm_up=2)
    assert key(corpus, "gce", warm_up=1, kappa=0.1) != key(corpus, "gce", warm_up=2, kappa=0.1)


@pytest.mark.parametrize("setting", ["epochs", "batch_size", "learning_rate", "clip_norm"])
def test_each_key_of_the_protocol_is_in_the_name(corpus, setting):
    conditions = replace(CONDITIONS, protocol=CONDITIONS.protocol.model_copy(update={setting: 7}))
    assert key(corpus, conditions=conditions) != key(corpus)


def test_so_are_the_data_the_model_the_noise_and_the_seed(corpus):
    keys = {
        key(corpus),
        key(replace(corpus, vectors=corpus.vectors * 2)),
        key(corpus, conditions=replace(CONDITIONS, model=RE2(hidden=8, dropout=0.1))),
        key(corpus, conditions=replace(CONDITIONS, noise=Noise(rate=0.3))),
        key(corpus, seed=1),
    }
    assert len(keys) == 5
