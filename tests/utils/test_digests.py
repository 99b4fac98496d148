import hashlib

import numpy as np

from lnrc.utils.digests import digest, digest_arrays, shuffled


def test_a_digest_is_the_sha256_of_canonical_json():
    expected = hashlib.sha256(b'{"a":[1,2.5],"b":"x"}').hexdigest()[:20]
    assert digest({"b": "x", "a": (1, 2.5)}) == expected


def test_arrays_differ_by_shape_and_type_but_not_by_memory_layout():
    values = np.arange(6)
    others = [values, values.reshape(2, 3), values.view(np.float64), values[::-1]]
    assert len({digest_arrays(array) for array in others}) == 4
    assert digest_arrays(values[::2]) == digest_arrays(np.array([0, 2, 4]))


def test_each_purpose_has_its_own_permutation():
    assert sorted(shuffled(50, "a")) == list(range(50))
    assert (shuffled(50, "a") == shuffled(50, "a")).all()
    assert (shuffled(50, "a") != shuffled(50, "b")).any()
