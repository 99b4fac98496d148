"""Word overlap between the two sentences of a pair."""

import numpy as np
from scipy.sparse import csr_array

from lnrc.data.sentences import EMPTY, Sentences
from lnrc.utils.arrays import Floats, Indices


def jaccard(sentences: Sentences, pairs: Indices) -> Floats:
    """Return each pair's Jaccard index: words in both sentences over words in either."""
    words = csr_array((sentences.tokens != EMPTY, sentences.tokens, sentences.bounds), copy=True)
    words.sum_duplicates()
    first, second = words[pairs[:, 0]], words[pairs[:, 1]]
    both = (first * second).sum(axis=1)
    either = first.sum(axis=1) + second.sum(axis=1) - both
    return np.asarray(both / np.maximum(either, 1), np.float64)
