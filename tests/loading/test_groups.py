"""Held-out pairs have new sentences, wherever the groups allow it."""

import numpy as np
import pandas as pd
import pytest

from lnrc.config.dataset import Dataset
from lnrc.corpus.groups import fold_groups, group_pairs, hold_out_groups
from lnrc.loading.files import load_files
from lnrc.loading.splits import make_corpus

# Each of 60 questions is in five pairs, and belongs to one of four topics.
FRAME = pd.DataFrame(
    [(f"ask {n}", f"answer {n} {k}", k % 2, f"topic {n % 4}") for n in range(60) for k in range(5)],
    columns=["q1", "q2", "label", "topic"],
)


def split(frames, **keys):
    options = Dataset(vector_size=4, **keys)
    corpus, _ = make_corpus(load_files(frames, options), options, held_out=["dev"])
    return [{corpus.raw[n] for n in each.pairs.ravel()} for each in (corpus.train, corpus.dev)]


def test_dev_shares_no_sentence_and_no_named_group_with_train():
    train, dev = split({"train": FRAME})
    assert (len(dev), train & dev) == (36, set())
    train, dev = split({"train": FRAME}, group_column="topic")
    assert [len({int(text.split()[1]) % 4 for text in each}) for each in (train, dev)] == [3, 1]


def test_a_split_by_question_drops_the_sentences_of_a_test_file():
    test = pd.DataFrame(
        [("ask 0", "new", 1), ("other", "ANSWER 1 1", 0)], columns=FRAME.columns[:3]
    )
    train, dev = split({"train": FRAME, "test": test}, split_by="question")
    assert {"ask 0", "answer 1 1"} & (train | dev) == set()
    assert len(train | dev) == 360 - 6 - 1


@pytest.mark.parametrize("seed", range(5))
def test_a_chain_through_all_pairs_is_broken_but_copies_never_are(seed):
    pairs = np.random.RandomState(seed).randint(100, size=(400, 2))
    pairs = np.concatenate([pairs, pairs[:50, ::-1]])
    fold = fold_groups(group_pairs(pairs), pairs, 5)
    assert (fold[:50] == fold[400:]).all()
    assert np.ptp(np.bincount(fold)) < 5


def test_pairs_that_share_nothing_have_no_groups():
    assert group_pairs(np.array([[0, 1], [2, 3], [1, 0], *np.arange(4, 40).reshape(-1, 2)])) is None


def test_a_topic_with_most_pairs_stays_out_of_dev_and_is_spread_over_the_folds():
    pairs, topics = np.arange(800).reshape(-1, 2), np.r_[[0] * 260, 1 + np.arange(140) // 20]
    group = group_pairs(pairs, topics.astype(str))
    held = hold_out_groups(group, np.arange(400) % 2, 0.1, ["dev"])
    assert (held.sum(), {*topics[held]} & {*topics[~held]}) == (40, set())
    assert np.bincount(fold_groups(group, pairs, 5)).tolist() == [80] * 5
