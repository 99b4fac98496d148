"""Repeating and mirroring training pairs. Of N rows, r + N stands for r with its sides swapped."""

import numpy as np

from lnrc.arrays import Indices
from lnrc.data.corpus import Corpus
from lnrc.keys import shuffled
from lnrc.spec import Protocol


def augment(rows: Indices, corpus: Corpus, protocol: Protocol, seed: int) -> Indices:
    """Sort rows, and add those that the protocol asks for. Classes go by the noisy labels."""
    rows = np.sort(rows)
    if protocol.balance_classes:
        labels = corpus.train.labels[rows]
        fewer, more = sorted((rows[labels == 0], rows[labels == 1]), key=len)
        if len(fewer):
            repeats = np.resize(
                fewer[shuffled(len(fewer), "balance", seed)], len(more) - len(fewer)
            )
            rows = np.concatenate([rows, repeats])
    if protocol.swap_pairs and not corpus.mirrored:
        rows = np.concatenate([rows, rows + len(corpus.train)])
    return rows


def resolve(rows: Indices, corpus: Corpus) -> tuple[Indices, Indices]:
    """Give the rows of the training set that augmented rows stand for, and their pairs."""
    swapped, rows = np.divmod(rows, len(corpus.train))
    pairs = corpus.train.pairs[rows]
    return rows, np.where(swapped[:, None], pairs[:, ::-1], pairs)
