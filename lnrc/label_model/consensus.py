"""From several votes on each pair to its true label, and to each annotator's accuracy.

This is Dawid and Skene's model (1979), which estimates the share of matches, and two error rates
for each annotator. It overrules the majority only if it is better at predicting held-out votes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from scipy.stats import rankdata

from lnrc.corpus.votes import Votes
from lnrc.label_model.rates import FlipRates, combine
from lnrc.utils.arrays import Floats, Labels

Mask = NDArray[np.bool_]
_ROUNDS, _FEWEST_PRIOR_VOTES, _ONE_SIDED = 30, 10, 0.9


class Consensus(NamedTuple):
    """Each pair's label and log-odds of a true match, and each annotator's share of right votes."""

    labels: Labels
    log_odds: Floats
    """Where the majority stands against them, they point to the other label."""
    accuracy: Floats


def fit_consensus(
    votes: Votes, model: Floats | None = None, overlap: Floats | None = None
) -> Consensus:
    """Combine the votes, and any `model`: each pair's log-odds, predicted without its votes.

    Without a model the result is for training. Its log-odds are then the votes' evidence alone, and
    votes that all agree stand, or a rare class would be overruled for its rarity. Of two who always
    disagree, votes cannot tell which is contrary, so tied pairs start from their word `overlap`.
    """
    against, in_favour = votes.counts.T
    is_one_sided = (abs(_sums(votes, votes.signs)) > _ONE_SIDED * _sums(votes))[votes.annotator]
    sides = np.bincount(_sums(votes, votes.signs) > 0, minlength=2)
    takes_sides = is_one_sided.all() and sides.all()
    is_mark = is_one_sided & (_choose_their_pairs(votes)[votes.annotator] | takes_sides)
    is_marked = np.bincount(votes.pair, is_mark) > 0
    truth, lead = in_favour / (against + in_favour), in_favour - against
    if overlap is not None:
        # It says little of a rare class, so the start also leans a little toward few matches.
        truth = np.where(lead == 0, 0.9 * rankdata(overlap) / len(overlap), truth)
    # The side with more annotators makes more stray marks, and leaves fewer true ones unjoined.
    tilt = 2 * np.log(sides[0] / sides[1]) if takes_sides else 0
    # This is too small to do more than break a tie.
    lead = lead + 1e-3 * (_prior((np.sign(lead) + 1) / 2, is_marked, model) + tilt)
    for _ in range(_ROUNDS):
        rates, accuracy = _error_rates(votes, truth[votes.pair], is_mark)
        own, prior = rates.evidence(votes.labels), _prior(truth, is_marked, model)
        evidence = np.bincount(votes.pair, own).astype(float)
        truth = expit(log_odds := prior + evidence)
    if model is not None:
        # People and models go wrong on the same hard pairs, so each gets the weight that best
        # predicts a vote from the others. A mark predicts who else has voted, and not how.
        columns = np.column_stack([evidence, model, np.ones(len(model))])
        fair = ~is_marked[votes.pair]
        without_own = (columns[votes.pair] - np.outer(own, [1, 0, 0]))[fair]
        own_rates = FlipRates._make(np.asarray(each)[fair] for each in rates)
        weights = combine(without_own, votes.labels[fair], own_rates, (1, 1, 0), (0.3, 0.3, 0.3))
        log_odds, own = np.where(is_marked, log_odds, columns @ weights), weights[0] * own
    is_better = _beats_majority(votes, log_odds[votes.pair] - own, lead, ~is_one_sided)
    stands = is_marked | (not is_better)
    if model is None:
        stands |= against * in_favour == 0
        # Nothing can be learned from one class.
        stands |= len(np.unique(np.where(stands, lead, log_odds) > 0)) == 1
    labels = (np.where(stands, lead, log_odds) > 0).astype(np.int8)
    return Consensus(labels, evidence if model is None else log_odds, accuracy)


def _prior(truth: Floats, is_marked: Mask, model: Floats | None) -> Floats:
    """Return the model's log-odds, or those of a match among pairs that are marked alike."""
    group = is_marked.astype(int)
    shares = (np.bincount(group, truth) + 1) / (np.bincount(group) + 2)
    return np.asarray(logit(shares))[group] if model is None else model


def _error_rates(votes: Votes, truth: Floats, is_mark: Mask) -> tuple[FlipRates, Floats]:
    """Return the error rates of each vote's annotator, and every annotator's accuracy.

    `truth` has, for each vote, the chance that its pair is a match. An annotator's two rates are
    drawn toward their overall one, and that toward everyone's, so that few votes say little.
    Marks have the share that is opposed, since their annotators never give the other label.
    """
    who, counted, wrong = votes.annotator, votes.have_company, abs(truth - votes.labels)

    def shrunk(is_wrong: Floats, weight: Floats, usual: Floats) -> Floats:
        deviations = (weight := counted * weight) * (is_wrong - usual[who])
        excess, count = _sums(votes, deviations), _sums(votes, weight)
        # The less the annotators differ beyond chance, the more votes the usual rate is worth.
        spread = (excess @ excess - deviations @ deviations) / (count @ count - weight @ weight + 1)
        worth = (usual * (1 - usual) / np.maximum(spread, 1e-9)).clip(min=_FEWEST_PRIOR_VOTES)
        return np.asarray(usual + excess / (count + worth))

    everyones = (wrong[counted].sum() + 1) / (counted.sum() + 4)
    overall = shrunk(wrong, np.ones(len(who)), np.full(who.max() + 1, everyones))
    by_class = (1.0 * votes.labels, 1 - truth), (1.0 - votes.labels, truth)
    opposed = votes.counts[votes.pair, 1 - votes.labels] / votes.counts.sum(1)[votes.pair]
    of_marks = (opposed[is_mark].sum() + 1) / (is_mark.sum() + 4)
    rates = (np.where(is_mark, of_marks, shrunk(*each, overall)[who]) for each in by_class)
    return FlipRates._make(rates), 1 - overall


def _choose_their_pairs(votes: Votes) -> Mask:
    """Find the annotators on whose pairs the others lean their way, by three standard errors.

    That tells those who mark one class and leave the other blank from those who give one answer to
    everything.
    """
    who, counted, signs = votes.annotator, votes.have_company, votes.signs
    usual = (signs.sum() - _sums(votes, signs)) / (len(who) - _sums(votes) + 1)
    others = np.bincount(votes.pair, signs)[votes.pair] - signs
    others /= (votes.counts.sum(1)[votes.pair] - 1).clip(min=1)
    lean = _sums(votes, counted * signs * (others - usual[who]))
    return np.asarray(lean > 3 * np.sqrt(_sums(votes, counted) * (1 - usual**2)))


def _beats_majority(votes: Votes, held_out: Floats, lead: Floats, counted: Mask) -> bool:
    """Whether log-odds that leave out each vote predict more votes than the others' majority.

    It must lead by two standard errors. `lead` has each pair's votes for, less those against.
    """
    difference = np.sign(held_out) - np.sign(lead[votes.pair] - votes.signs)
    gains = votes.signs * difference * (counted & votes.have_company)
    return bool(gains.sum() > 2 * np.linalg.norm(np.bincount(votes.pair, gains)))


def _sums(votes: Votes, values: Floats | Mask | None = None) -> Floats:
    """Add up a value of each vote by its annotator, or count the votes."""
    return np.bincount(votes.annotator, values).astype(float)
