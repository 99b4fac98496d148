"""Finding copies of a pair: within a file, with both labels, or in another file.

Pairs are given as the numbers of their two sentences, and (A, B) is the same pair as (B, A).
"""

import hashlib
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lnrc.utils.arrays import Indices, Labels


def text_identities(texts: Iterable[str]) -> Indices:
    """Give one number to all texts that differ only in letter case, spacing or Unicode form."""
    numbers: dict[str, int] = {}
    return np.fromiter((numbers.setdefault(_folded(t), len(numbers)) for t in texts), np.int64)


def pair_key(first: str, second: str) -> int:
    """Hash a pair's texts to 52 bits. Its copies get the same, in any file and in either order."""
    both = "\n".join(sorted(map(_folded, (first, second)))).encode(errors="replace")
    return int(hashlib.sha256(both).hexdigest()[:13], 16)


def _folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def first_copies(pairs: Indices) -> Indices:
    """Return, for each row, the first row that holds the same pair."""
    _, first, inverse = np.unique(_unordered(pairs), return_index=True, return_inverse=True)
    return first[inverse]


def distinct_pairs(pairs: Indices, identities: Indices) -> Indices:
    """Number the rows from 0, with one number for all copies of a pair.

    `identities` are the `text_identities` of the sentences.
    """
    spelt_alike = pairs[first_copies(identities[pairs])]
    return np.unique(_unordered(spelt_alike), return_inverse=True)[1]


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


def count_repeats(pairs: Indices) -> int:
    """Count the rows whose pair occurs in an earlier row."""
    return len(pairs) - len(np.unique(_unordered(pairs)))


def count_contradictions(pairs: Indices, labels: Labels) -> int:
    """Count the distinct pairs that occur with both labels."""
    return len(_contradictory(_unordered(pairs), labels))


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
