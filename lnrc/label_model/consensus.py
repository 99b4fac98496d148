"""From several votes on each pair to its true label, and to each annotator's accuracy.

This is Dawid and Skene's model (1979), with two changes. An annotator's error rates are drawn
toward everyone's, by as much as the annotators turn out to be alike. And since people go wrong on
the same hard pairs, the votes and a model's opinion each get the weight that best predicts a vote
from the others.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from lnrc.corpus.votes import Votes
from lnrc.label_model.rates import FlipRates, combine
from lnrc.utils.arrays import Floats, Indices, Labels

_ROUNDS, _SUREST = 30, 0.005
# An annotator's prior is worth at least this many votes, and at most that many.
_WEAKEST_PRIOR, _STRONGEST_PRIOR = 2, 1000


class Consensus(NamedTuple):
    """Each pair's log-odds of a true match, and each annotator's chance of a right vote."""

    log_odds: Floats
    accuracy: Floats

    @property
    def labels(self) -> Labels:
        """Each pair's likelier label."""
        return (self.log_odds > 0).astype(np.int8)


def fit_consensus(votes: Votes, model: Floats | None = None) -> Consensus:
    """Combine the votes, and any `model`: each pair's log-odds, predicted without its votes.

    Without a model the result is the votes' evidence alone. A class's rarity is left out of it, or
    every lone vote for a rare class would be overruled.
    """
    share = (votes.labels.sum() + 1) / (len(votes.labels) + 2)
    prior = np.full(len(votes.first_row), logit(share)) if model is None else model
    against, in_favour = votes.counts.T
    log_odds = prior + 1.5 * (in_favour - against)
    for _ in range(_ROUNDS):
        rates, accuracy = _error_rates(votes, expit(log_odds)[votes.pair])
        own = rates.evidence(votes.labels)
        evidence = np.bincount(votes.pair, own, len(prior))
        log_odds = prior + evidence
    columns = np.column_stack([evidence, prior, np.ones(len(prior))])
    without_own = columns[votes.pair] - np.outer(own, [1, 0, 0])
    weights = combine(without_own, votes.labels, rates, (1, 1, 0), (0.3, 0.3, 0.3))
    return Consensus(weights[0] * evidence if model is None else columns @ weights, accuracy)


def _error_rates(votes: Votes, truth: Floats) -> tuple[FlipRates, Floats]:
    """Return the error rates of each vote's annotator, and every annotator's accuracy.

    `truth` has, for each vote, the chance that its pair is a match.
    """
    # A lone vote has nothing to be checked against.
    counted = 1.0 * (votes.counts.sum(1) > 1)[votes.pair]
    wrong, who = abs(truth - votes.labels), votes.annotator
    mean = np.average(wrong, weights=counted)
    overall, by_class = _shrunk(who, wrong, counted, np.full(len(votes.names), mean)), []
    for chance, is_wrong in ((1 - truth, 1.0 * votes.labels), (truth, 1.0 - votes.labels)):
        weight = counted * chance
        usual = (weight @ is_wrong + mean) / (weight.sum() + 1)
        expected = expit(logit(overall) + logit(usual) - logit(mean))
        by_class.append(_shrunk(who, is_wrong, weight, expected)[who])
    return FlipRates._make(by_class), 1 - overall


def _shrunk(who: Indices, wrong: Floats, weight: Floats, expected: Floats) -> Floats:
    """Estimate each annotator's rate, under a beta prior whose strength fits their spread."""
    expected = np.nan_to_num(expected).clip(_SUREST, 1 - _SUREST)
    errors, counts = (np.bincount(who, each, len(expected)) for each in (weight * wrong, weight))
    variance = expected * (1 - expected)
    by_chance = np.bincount(who, np.square(weight * (wrong - expected[who])), len(expected))
    excess = (np.square(errors - counts * expected) - by_chance).sum()
    strength = (
        variance @ (np.square(counts) - np.bincount(who, np.square(weight))) / max(excess, 1e-9)
    )
    strength = np.clip(strength - 1, _WEAKEST_PRIOR, _STRONGEST_PRIOR)
    return np.asarray((errors + strength * expected) / (counts + strength)).clip(
        _SUREST, 1 - _SUREST
    )
