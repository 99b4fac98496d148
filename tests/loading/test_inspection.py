import pytest

import lnrc
from lnrc.loading import vocabulary
from tests.support import write_pairs


def test_every_fault_is_counted(tmp_path):
    rows = [
        ("a b", "c d", 1),
        ("c d", "a b", 0),
        ("a b", "c d", 1),
        ("", "", 0),
        ("a b c d", "a", 0),
    ]
    train = write_pairs(tmp_path / "train.csv", rows)
    test = write_pairs(
        tmp_path / "test.csv", [("a", "a b c d", 1), ("a b", "x y", 0), ("p", "q", 0)]
    )
    (tmp_path / "vectors").write_bytes(b"a .1 .2\n\xff .3 .4\n")
    both = lnrc.check(train, test, vectors=tmp_path / "vectors", max_tokens=3)
    found, other = both.files
    assert (found.pairs, found.positives, found.empty_texts, found.long_texts) == (5, 2, 2, 1)
    assert (found.repeated_pairs, found.contradictory_pairs) == (2, 1)
    assert (found.vector_coverage, found.undecodable_vectors) == (5 / 17, 1)
    assert [(each.pairs, each.sentences) for each in both.overlaps] == [(1, 2)]
    assert (found.language, other.pairs, found.error) == ("en", 3, None)


def test_each_distinct_sentence_is_tokenised_once(tmp_path, monkeypatch, empty_cache):
    seen = []
    monkeypatch.setattr(
        vocabulary, "tokenise_all", lambda texts, _: [seen.append(t) for t in texts]
    )
    file = write_pairs(tmp_path / "a.csv", [("a b", "c d", 1), ("c d", "e f", 0)])
    lnrc.check(file, file)
    assert seen == ["a b", "c d", "e f"]


def test_an_unknown_option_is_refused(tmp_path):
    with pytest.raises(lnrc.InputError, match="Did you mean 'threshold'"):
        lnrc.check(tmp_path, treshold=3)
