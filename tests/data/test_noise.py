import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lnrc.data.noise import flip
from lnrc.methods import METHODS
from lnrc.training.training import Training
from tests.support import CONDITIONS, default_method


def test_a_thousand_pairs_at_forty_percent_get_four_hundred_flips():
    labels = (np.arange(1000) % 3 == 0).astype(np.int8)
    assert (flip(labels, 0.4, 0, "train") != labels).sum() == 400
    assert (flip(labels, 0.4, 0, "train") != flip(labels, 0.4, 1, "train")).any()


@given(st.integers(1, 300), st.floats(0, 0.49), st.integers(0, 9))
def test_the_count_is_exact(count, rate, seed):
    assert flip(np.zeros(count, np.int8), rate, seed, "dev").sum() == round(rate * count)


def test_all_methods_share_the_flips_and_test_labels_have_none(corpus):
    noisy = [Training(corpus, CONDITIONS, default_method(name), 1).corpus for name in METHODS]
    assert len({each.digest for each in noisy}) == 1
    assert (noisy[0].train.labels != corpus.train.labels).sum() == 24
    assert (noisy[0].dev.labels != corpus.dev.labels).sum() == 12
    assert (noisy[0].test.labels == corpus.test.labels).all()
