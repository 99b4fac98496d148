"""Repeating and mirroring training pairs. Of N rows, r + N stands for r with its sides swapped."""

import numpy as np

from lnrc.config.training import TrainConfig
from lnrc.corpus.corpus import Corpus
from lnrc.utils.arrays import Indices
from lnrc.utils.digests import shuffled


def augment(rows: Indices, corpus: Corpus, training: TrainConfig, seed: int) -> Indices:
    """Sort rows, then add repeats to balance the noisy classes, and swapped copies, if asked."""
    rows = np.sort(rows)
    if training.balance_classes:
        labels = corpus.train.labels[rows]
        fewer, more = sorted((rows[labels == 0], rows[labels == 1]), key=len)
        if len(fewer):
            drawn = fewer[shuffled(len(fewer), "balance", seed)]
            rows = np.concatenate([rows, np.resize(drawn, len(more) - len(fewer))])
    if training.swap_pairs and not corpus.mirrored:
        rows = np.concatenate([rows, rows + len(corpus.train)])
    return rows


def resolve(rows: Indices, corpus: Corpus) -> tuple[Indices, Indices]:
    """Map augmented rows to rows of the training set. Returns those, and their pairs."""
    swapped, rows = np.divmod(rows, len(corpus.train))
    pairs = corpus.train.pairs[rows]
    return rows, np.where(swapped[:, None], pairs[:, ::-1], pairs)
