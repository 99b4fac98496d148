"""What the labels of other pairs say of each pair. Its own label plays no part.

If A matches C and C matches B, then A should match B. If A matches C and C differs from B, then A
should differ from B.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from lnrc.corpus.corpus import Split
from lnrc.utils.arrays import Indices


class RelatedPairs(NamedTuple):
    """For each pair, the repeats and the triangles that speak for a match, and against one."""

    repeats_for: Indices
    repeats_against: Indices
    triangles_for: Indices
    triangles_against: Indices


def count_related(split: Split) -> RelatedPairs:
    """Count the other copies of each pair, and the third sentences that it is linked through."""
    first, second = np.sort(split.pairs, axis=1).T
    size, apart = int(second.max()) + 1, first != second
    repeats, links = [], []
    for own in (split.labels == 1, split.labels == 0):
        copies = coo_array((own.astype(np.int64), (first, second)), (size, size)).tocsr()
        repeats.append(copies[first, second] - own)
        ends = first[own & apart], second[own & apart]
        linked = coo_array((np.ones(len(ends[0]), np.int64), ends), (size, size)).tocsr().sign()
        links.append(linked + linked.T)
    same, different = links
    # A sentence in very many pairs is copied for each of them, so this goes a part at a time.
    triangles = []
    for part in np.array_split(np.arange(len(split)), 1 + len(split) // 2000):
        a, b = first[part], second[part]
        against = same[a] * different[b] + different[a] * same[b]
        triangles.append([(same[a] * same[b]).sum(axis=1), against.sum(axis=1)])
    triangles_for, triangles_against = np.concatenate(triangles, axis=1) * apart
    return RelatedPairs(repeats[0], repeats[1], triangles_for, triangles_against)
