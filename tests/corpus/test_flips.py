from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lnrc.config.noise import as_noise
from lnrc.corpus.flips import flip
from lnrc.methods import METHODS
from lnrc.training.run import Run
from tests.support import config_of

LABELS = (np.arange(1000) % 4 == 0).astype(np.int8)
OVERLAP = np.random.RandomState(0).rand(1000)


def flips(noise, seed=0, labels=LABELS):
    pairs = SimpleNamespace(labels=labels, overlap=OVERLAP[: len(labels)], seed=seed, split="train")
    return flip(pairs, as_noise(noise)) != labels


def test_a_thousand_pairs_at_forty_percent_get_four_hundred_flips():
    assert flips(0.4).sum() == 400
    assert (flips(0.4) != flips(0.4, seed=1)).any()


@given(st.integers(1, 300), st.floats(0, 0.49), st.integers(0, 9))
def test_the_count_is_exact(count, rate, seed):
    for noise in (rate, {"overlap": rate}):
        assert flips(noise, seed, LABELS[:count]).sum() == round(rate * count)


def test_each_class_has_its_own_rate():
    flipped = flips({"negative": 0.1, "positive": 0.4})
    assert (flipped[LABELS == 0].sum(), flipped[LABELS == 1].sum()) == (75, 100)


def test_overlap_noise_hits_negatives_that_share_words_and_positives_that_do_not():
    flipped = flips({"overlap": 0.2})
    assert OVERLAP[flipped & (LABELS == 0)].mean() > 0.65
    assert OVERLAP[flipped & (LABELS == 1)].mean() < 0.35
    assert (flipped != flips({"overlap": 0.2}, seed=1)).any()
    assert (flips({"overlap": 0.3}) >= flipped).all()


def test_given_labels_are_left_alone():
    assert not flips("given").any()
    assert not flips({"assumed": 0.3}).any()


def test_all_methods_share_the_flips_and_test_labels_have_none(corpus):
    noisy = [Run(corpus, config_of(name), 1).corpus for name in METHODS]
    assert len({each.digest for each in noisy}) == 1
    assert (noisy[0].train.labels != corpus.train.labels).sum() == 24
    assert (noisy[0].dev.labels != corpus.dev.labels).sum() == 12
    assert (noisy[0].test.labels == corpus.test.labels).all()
