"""Faults that a well-formed file can have: repeats, contradictions and leaks between splits.

Pairs are given as the numbers of their two sentences, and (A, B) is the same pair as (B, A).
"""

import numpy as np

from lnrc.utils.arrays import Indices, Labels


def distinct_pairs(pairs: Indices) -> Indices:
    """Number the rows from 0, with one number for all copies of a pair."""
    return np.unique(_unordered(pairs), return_inverse=True)[1]


def count_repeats(pairs: Indices) -> int:
    """Count the rows whose pair occurs in an earlier row."""
    return len(pairs) - len(np.unique(_unordered(pairs)))


def count_contradictions(pairs: Indices, labels: Labels) -> int:
    """Count the distinct pairs that occur with both labels."""
    return len(_contradictory(_unordered(pairs), labels))


def count_shared_pairs(pairs: Indices, others: Indices) -> int:
    """Count the rows of `pairs` that are also among `others`."""
    return int(np.isin(_unordered(pairs), _unordered(others)).sum())


def count_shared_sentences(pairs: Indices, others: Indices) -> int:
    """Count the rows of `pairs` with a sentence that is also among `others`."""
    return int(np.isin(pairs, others).any(axis=1).sum())


def consistent_rows(pairs: Indices, labels: Labels) -> Indices:
    """Return the rows to keep: the first of exact repeats, or none if their labels differ."""
    keys = _ordered(pairs)
    distinct, first = np.unique(keys, return_index=True)
    return np.sort(first[~np.isin(distinct, _contradictory(keys, labels))])


def _ordered(pairs: Indices) -> Indices:
    return pairs[:, 0] << 32 | pairs[:, 1]


def _unordered(pairs: Indices) -> Indices:
    return _ordered(np.sort(pairs, axis=1))


def _contradictory(keys: Indices, labels: Labels) -> Indices:
    return np.intersect1d(keys[labels == 0], keys[labels == 1])
