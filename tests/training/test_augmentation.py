from collections import Counter
from dataclasses import replace

import numpy as np

from lnrc.config.training import TrainConfig
from lnrc.training.augmentation import augment, resolve
from lnrc.training.run import Run
from tests.support import CONFIG, train


def test_balancing_repeats_the_smaller_class_evenly_and_drops_nothing(corpus):
    labels = (np.arange(121) < 11).astype(np.int8)
    skewed = replace(corpus, train=replace(corpus.train, labels=labels))
    counts = Counter(augment(np.arange(121), skewed, TrainConfig(balance_classes=True), 0).tolist())
    assert counts == {row: 10 if row < 11 else 1 for row in range(121)}
    assert augment(np.arange(5), skewed, TrainConfig(balance_classes=True), 0).tolist() == [
        *range(5)
    ]


def test_swapping_gives_each_pair_both_ways_under_one_row(corpus):
    protocol = TrainConfig(swap_pairs=True)
    rows, pairs = resolve(augment(np.array([7, 3]), corpus, protocol, 0), corpus)
    (a, b), (c, d) = corpus.train.pairs[[3, 7]].tolist()
    assert rows.tolist() == [3, 7, 3, 7]
    assert pairs.tolist() == [[a, b], [c, d], [b, a], [d, c]]
    assert len(augment(np.arange(5), replace(corpus, mirrored=True), protocol, 0)) == 5


def test_an_augmented_warm_up_has_a_column_for_each_pair(corpus):
    training = Run(corpus, CONFIG.with_values({"swap_pairs": True, "balance_classes": True}), 0)
    outcome = train(training)
    assert outcome.record.epochs[0].examples == 4 * np.bincount(training.corpus.train.labels).max()
    assert outcome.arrays["loss_table"].shape == (3, 121)
    assert np.isfinite(outcome.arrays["loss_table"]).all()
