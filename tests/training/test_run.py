from dataclasses import replace

import numpy as np
import pydantic
import pytest

from lnrc.config.noise import Noise
from lnrc.config.search import SearchConfig
from lnrc.config.training import TrainConfig
from lnrc.models.re2 import RE2
from lnrc.search.plan import Cell
from lnrc.search.space import SearchSpace
from lnrc.training.run import Run
from lnrc.utils.digests import digest
from tests.support import CONFIG, config_of, default_method


def key(corpus, name="standard", config=CONFIG, seed=0, **params):
    table = np.tile(np.linspace(-3, 3, len(corpus.train), dtype=np.float32), (3, 1))
    return Run(corpus, replace(config, method=default_method(name, **params)), seed, table).key


def test_a_curriculum_of_one_stage_is_the_standard_training(corpus):
    assert key(corpus, "curriculum", groups=1) == key(corpus)
    assert key(corpus, "curriculum") != key(corpus)


def test_parameters_that_choose_the_same_rows_name_the_same_training(corpus):
    assert key(corpus, "curriculum", k=1) == key(corpus, "curriculum", k=3)
    assert key(corpus, "gce", warm_up=1) == key(corpus, "gce", warm_up=2)
    assert key(corpus, "gce", warm_up=1, kappa=0.1) != key(corpus, "gce", warm_up=2, kappa=0.1)


@pytest.mark.parametrize("setting", ["epochs", "batch_size", "learning_rate", "clip_norm"])
def test_each_key_of_training_is_in_the_name(corpus, setting):
    assert key(corpus, config=CONFIG.with_values({setting: 7})) != key(corpus)


def test_so_are_the_data_the_model_the_noise_and_the_seed(corpus):
    keys = {
        key(corpus),
        key(replace(corpus, vectors=corpus.vectors * 2)),
        key(corpus, config=replace(CONFIG, model=RE2(hidden=8, dropout=0.1))),
        key(corpus, config=replace(CONFIG, noise=Noise(rate=0.3))),
        key(corpus, seed=1),
    }
    assert len(keys) == 5


def test_one_mechanism_sets_the_method_the_model_and_the_training():
    config = config_of("gce").with_values({"q": 0.3, "model.hidden": 5, "learning_rate": 0.5})
    assert (config.method.q, config.model.hidden, config.training.learning_rate) == (0.3, 5, 0.5)
    assert (config.method.kappa, config.model.dropout, config.training.epochs) == (0, 0.2, 3)


@pytest.mark.parametrize("part", ["method", "model", "training"])
def test_a_new_setting_moves_no_key_until_it_is_set(corpus, part):
    before = config_of("noise-layer")
    own = getattr(before, part)
    later = pydantic.create_model("Later", __base__=type(own), novel=(float, 1.5))
    later.left_out_at = own.left_out_at | {"novel": 1.5}

    def keys(config):
        cell = Cell(corpus, SearchSpace(config, {}), 1, [0], SearchConfig())
        return Run(corpus, config, 0).key, digest(cell.recipe())

    assert keys(replace(before, **{part: later(**own.model_dump())})) == keys(before)
    changed = keys(replace(before, **{part: later(**own.model_dump(), novel=2)}))
    assert not set(changed) & set(keys(before))


def test_a_changed_default_is_never_served_the_runs_of_the_old_one(corpus):
    later = pydantic.create_model("Later", __base__=TrainConfig, swap_pairs=(bool, True))
    old, new, pinned = (
        Run(corpus, replace(CONFIG, training=each), 0).recipe
        for each in (TrainConfig(), later(), later(swap_pairs=False))
    )
    assert new["swap_pairs"]
    assert pinned == old
