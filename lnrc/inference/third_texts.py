"""What the other texts of a list say about a pair.

Duplicates have the same duplicates. So a third text that matches both texts of a pair, as well as
they match each other, speaks for the pair. One that matches only one of them speaks against it.
"""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array

from lnrc.utils.arrays import Floats, Indices

# Only a text's best pairs are kept, since some texts are near to thousands.
_KEPT, _AT_ONCE = 100, 5000
# A third text counts by a logistic curve with this slope, so one that ties counts a half.
_SLOPE, _LARGEST_SCORE = 4, 20
# A few texts are often alike by chance, so it takes several to speak for a pair.
_SEVERAL, _WEIGHT_FOR, _WEIGHT_AGAINST = 3, 0.8, 0.5


class ThirdTexts:
    """The scores, as log-odds, of some pairs among `count` texts. No other pair matches."""

    def __init__(self, pairs: Indices, scores: Floats, count: int) -> None:
        best_first = np.argsort(-scores, kind="stable")
        own, other = pairs[best_first].ravel(), pairs[best_first, ::-1].ravel()
        kept = pd.Series(own).groupby(own).cumcount().to_numpy() < _KEPT
        odds = _odds(scores[best_first]).repeat(2)
        self._odds = csr_array((odds[kept], (own[kept], other[kept])), (count, count))

    def support(self, pairs: Indices, scores: Floats) -> tuple[Floats, Floats]:
        """Return what to add to each pair's score, and the pair's weight in a count of rows.

        The rows of a large group follow from one another, so each weighs little.
        """
        both, either = np.empty((2, len(pairs)))
        for start in range(0, len(pairs), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            first, second = self._odds[pairs[part, 0]], self._odds[pairs[part, 1]]
            both[part] = _count(first.minimum(second).tocoo(), pairs[part], scores[part])
            either[part] = _count(first.maximum(second).tocoo(), pairs[part], scores[part])
        shared = 1 + both / _SEVERAL
        return _WEIGHT_FOR * np.log(shared) - _WEIGHT_AGAINST * np.log1p(either - both), shared**-2


def _odds(scores: Floats) -> Floats:
    return np.asarray(np.exp(_SLOPE * scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE)))


def _count(odds: coo_array, pairs: Indices, scores: Floats) -> Floats:
    """Count the third texts in each pair's row of `odds` that reach the pair's own score."""
    is_third = (odds.col != pairs[odds.row, 0]) & (odds.col != pairs[odds.row, 1])
    shares = odds.data / (odds.data + _odds(scores)[odds.row])
    return np.bincount(odds.row, is_third * shares, len(pairs)).astype(float)
