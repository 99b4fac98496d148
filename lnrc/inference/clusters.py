"""From matching pairs to groups of duplicates, by average linkage.

Two groups are joined only if their texts match on average, so one link cannot chain them.
"""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd

from lnrc.utils.arrays import Floats, Indices

# A large group is compared through this many of its texts.
_COMPARED = 4


def cluster(
    group: Indices, links: Indices, score: Callable[[Indices], Floats], threshold: float
) -> Indices:
    """Join groups along those `links` that match, the best first. Returns each text's new group."""
    count, group, found = len(group), group.copy(), score(links)
    links = links[np.argsort(-found, kind="stable")[: (found >= threshold).sum()]]
    members = {own: [*texts] for own, texts in pd.Series(group).groupby(group).indices.items()}

    def some_of(own: int) -> list[int]:
        return members[own][:: -(-len(members[own]) // _COMPARED)]

    while len(links := links[group[links[:, 0]] != group[links[:, 1]]]):
        # Each round tries the best link of each group, so that many are scored together.
        tried, seen = [], set[int]()
        for one, other in group[links].tolist():
            if one not in seen and other not in seen:
                tried.append((one, other))
                seen |= {one, other}
        compared = [[*product(some_of(one), some_of(other))] for one, other in tried]
        sizes = np.array([*map(len, compared)])
        means = np.add.reduceat(score(np.concatenate(compared)), sizes.cumsum() - sizes) / sizes
        apart = np.sort(np.array(tried)[means < threshold], axis=1) @ [count, 1]
        links = links[~np.isin(np.sort(group[links], axis=1) @ [count, 1], apart)]
        for one, other in np.array(tried)[means >= threshold].tolist():
            group[members[other]] = one
            members[one] += members.pop(other)
    return group
