from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnrc.config.dataset import Dataset
from lnrc.corpus.corpus import Split
from lnrc.label_model.lexical import LexicalModel
from lnrc.label_model.model import LabelModel
from lnrc.label_model.rates import FlipRates, regress
from lnrc.label_model.related_pairs import count_related
from lnrc.label_model.similarities import similarities
from lnrc.loading.datasets import load_corpora
from tests.support import write_pairs


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 1)), min_size=1))
def test_votes_equal_a_count_by_brute_force(rows):
    table = np.array(rows)
    edges = [({a, b}, label) for a, b, label in rows]

    def votes(index):
        a, b, _ = rows[index]
        others = [label for i, (ends, label) in enumerate(edges) if ends == {a, b} and i != index]
        thirds = set(range(6)) - {a, b} if a != b else ()
        paths = [
            sum(({a, c}, left) in edges and ({c, b}, right) in edges for c in thirds)
            for left, right in ((1, 1), (1, 0), (0, 1))
        ]
        return [others.count(1), others.count(0), paths[0], paths[1] + paths[2]]

    counted = count_related(Split(table[:, :2], table[:, 2].astype(np.int8)))
    assert np.column_stack(counted).tolist() == [votes(index) for index in range(len(rows))]


def corpus_of(folder, rows):
    file = write_pairs(folder / "pairs.csv", rows)
    return load_corpora(
        {"a": Dataset(train=file, dev=file, test=file, split_by="row", vector_size=8)}
    )["a"][0]


def test_similarities_against_values_worked_out_by_hand(tmp_path):
    corpus = corpus_of(tmp_path, [("red car 7 ?", "red car is so fast !", 1), ("", "?", 0)])
    found, empty = similarities(corpus, corpus.train.pairs, np.ones(len(corpus.words)))
    # Words, the share matched, the share of bigrams, unmatched words, and an unmatched number.
    assert found[:5] == pytest.approx([np.log(4), 2 / 5, 1 / 4, np.log(2), 0])
    assert found[13:18] == pytest.approx([np.log(6), 2 / 3, 1 / 2, np.log(4), 1])
    assert found[26:28].tolist() == [1, 0]
    assert np.isfinite(empty).all()


def test_the_lexical_model_ignores_the_order_of_a_pair_and_its_batch(corpus):
    lexical, pairs = LabelModel.fit(corpus).lexical, corpus.test.pairs
    together = lexical.log_odds(corpus, pairs)
    assert together.std() > 0.1
    assert lexical.log_odds(corpus, pairs[:, ::-1]) == pytest.approx(together, abs=1e-5)
    assert lexical.log_odds(corpus, pairs[:1]) == pytest.approx(together[:1], abs=1e-5)


def test_held_out_scores_know_nothing_of_random_labels_even_when_pairs_repeat(tmp_path):
    labels = np.random.RandomState(0).randint(2, size=400).tolist()
    rows = [(f"a{n} b{n} c{n}", f"a{n} b{n} d{n}", label) for n, label in enumerate(labels)]
    corpus = corpus_of(tmp_path, rows * 4)
    guide, given = LabelModel.fit(corpus), corpus.train.labels
    _, design = LexicalModel.prepare(corpus, corpus.train.pairs)
    assert ((design @ regress(design, given, FlipRates(0.01, 0.01)) > 0) == given).mean() > 0.9
    assert ((guide.signals["lexical"].scores[guide.row_of] > 0) == given).mean() < 0.58
    assert not guide.informative


def test_chinese_words_are_compared_by_their_characters_too(tmp_path):
    things = "苹果 电脑 银行 学校 火车 医院 天气 音乐".split()  # noqa: SIM905
    rows = [(a, b + "们", int(a == b)) for a in things for b in things] + [
        (a, a[0], 1) for a in things
    ]
    corpus = corpus_of(tmp_path, rows)
    shares = similarities(corpus, corpus.train.pairs, np.ones(len(corpus.words)))[:, -2]
    assert ((shares > 0) == corpus.train.labels).all()
    noisy = replace(corpus.train, labels=corpus.train.labels[::-1].copy())
    assert np.isfinite(LabelModel.fit(replace(corpus, train=noisy)).posterior()).all()
