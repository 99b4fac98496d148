"""Finding copies of a pair: within a file, with both labels, or in another file.

Pairs are given as the numbers of their two sentences, and (A, B) is the same pair as (B, A).
"""

import numpy as np
from numpy.typing import NDArray

from lnrc.utils.arrays import Indices, Labels


def first_copies(pairs: Indices) -> Indices:
    """Return, for each row, the first row that holds the same pair."""
    _, first, inverse = np.unique(_unordered(pairs), return_index=True, return_inverse=True)
    return first[inverse]


def without_copies(pairs: Indices, labels: Labels) -> tuple[Indices, Indices]:
    """Return the rows that are no mere copy, and for every row the one that stands for it.

    Rows of one pair that all agree are one label. Rows that disagree are votes, and keep their
    proportion: two for and four against become one and two. The second array indexes the first.
    """
    group = 2 * first_copies(pairs) + labels
    counts = np.bincount(group, minlength=2 * len(group)).reshape(-1, 2)
    wanted = (counts // np.gcd(*counts.T).clip(min=1)[:, None]).ravel()
    order = np.argsort(group, kind="stable")
    start = np.searchsorted(group[order], group)
    stand_in = order[start + (np.argsort(order) - start) % wanted[group]]
    return np.unique(stand_in, return_inverse=True)


def is_shared(pairs: Indices, others: Indices) -> NDArray[np.bool_]:
    """Mark the rows of `pairs` that are also among `others`."""
    return np.isin(_unordered(pairs), _unordered(others))


def shares_sentence(pairs: Indices, others: Indices) -> NDArray[np.bool_]:
    """Mark the rows of `pairs` with a sentence that is also among `others`."""
    return np.asarray(np.isin(pairs, others).any(axis=1))


def count_repeats(pairs: Indices) -> int:
    """Count the rows whose pair occurs in an earlier row."""
    return len(pairs) - len(np.unique(_unordered(pairs)))


def consistent_rows(pairs: Indices, labels: Labels) -> Indices:
    """Return the rows to keep: the first of exact repeats, or none if their labels differ."""
    keys = pairs @ [2**32, 1]
    distinct, first = np.unique(keys, return_index=True)
    return np.sort(first[~np.isin(distinct, np.intersect1d(keys[labels == 0], keys[labels == 1]))])


def _unordered(pairs: Indices) -> Indices:
    return np.asarray(np.sort(pairs, axis=1) @ [2**32, 1])
