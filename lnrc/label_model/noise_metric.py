"""The curriculum paper's noise metric. A higher score means a more suspect label.

A *margin* is the logit of a pair's given label minus that of the other class. A *loss table* holds
the margin that each pair had when it was trained on, by epoch and pair.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from lnrc.utils.arrays import Floats, Labels

PAPER_LAMBDA, PAPER_K = 0.8, 6


def loss_score(loss_table: NDArray[np.float32], epochs: int) -> Floats:
    """NM_loss: each pair's mean cross-entropy over the first epochs."""
    losses = np.logaddexp(0, -loss_table[:epochs].astype(np.float64))
    return np.asarray(losses.mean(axis=0))


def similarity_score(overlap: Floats, labels: Labels) -> Floats:
    """NM_sim: a positive is suspect for the words that differ, a negative for those shared."""
    return np.where(labels == 1, 1 - overlap, overlap)


def noise_metric(by_loss: Floats, by_similarity: Floats, loss_weight: float) -> Floats:
    """NM: the mix of the two scores, whose weight is the paper's λ."""
    return loss_weight * by_loss + (1 - loss_weight) * by_similarity


def paper_noise_metric(loss_table: NDArray[np.float32], overlap: Floats, labels: Labels) -> Floats:
    """NM at the paper's λ and k."""
    by_loss = loss_score(loss_table, PAPER_K)
    return noise_metric(by_loss, similarity_score(overlap, labels), PAPER_LAMBDA)


def ranks(scores: Floats) -> Floats:
    """Replace scores by their quantiles, which lie inside (0, 1). Ties share one."""
    return np.asarray((scipy.stats.rankdata(scores) - 0.5) / len(scores))


def ranks_within_class(scores: Floats, labels: Labels) -> Floats:
    """Rank each class apart, so that any prefix of the order keeps the class balance."""
    result = np.empty(len(scores))
    for label in np.unique(labels):
        result[labels == label] = ranks(scores[labels == label])
    return result
