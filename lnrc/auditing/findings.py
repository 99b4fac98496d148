"""What an audit finds in a file, from one label a pair or from votes, and from any verdicts."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from lnrc.auditing import sample as sampling
from lnrc.auditing.label_scores import NO_REASON, LabelScores
from lnrc.auditing.pair_keys import KEY_BITS
from lnrc.auditing.review import SETTLED, Verdict
from lnrc.auditing.sample import Rate, ReviewOrder, Sample, wilson
from lnrc.corpus.votes import ENOUGH_PAIRS, Votes
from lnrc.label_model.consensus import fit_consensus
from lnrc.label_model.rates import FlipRates
from lnrc.utils.arrays import Floats, Indices, Labels

Basis = Literal["random errors", "votes", "verdicts"]
# The rate of random errors is read from about a fifth of the pairs, and hard pairs inflate it.
_SUREST_SHARE, _INFLATION = 0.2, 1.25
# Errors that a model has learned are not among its disagreements, so those are no bound.
_LEARNED = 1.25


@dataclass(frozen=True)
class Findings:
    """Arrays have an entry for each row of the file."""

    labels: Labels
    wrong: Floats
    """The chance that the label is wrong."""
    doubt: Floats
    """The same without a network or a verdict, so that the order of a review never moves."""
    flagged: NDArray[np.bool_]
    reasons: list[str]
    counted: Floats
    """What each row counts for in the rate. Copies share one count."""
    rate: Rate
    basis: Basis | None
    """What the rate rests on. None if nothing tells it."""
    rates: FlipRates | None
    accuracy: Floats | None = None
    """Each annotator's, if there are votes."""


def find_errors(
    found: LabelScores, scored: Labels, row_of: Indices, labels: Labels, votes: Votes | None
) -> Findings:
    """Judge a file's `labels` by the scores of a corpus's, the `scored` ones.

    `row_of` has the corpus's row for each of the file's, which is a copy, a vote or a majority.
    """
    is_other = scored[row_of] != labels
    is_opposed = votes.counts[votes.pair_of_row, 1 - labels] > 0 if votes else is_other
    reasons = []
    for row, other, opposed in zip(row_of.tolist(), is_other, is_opposed, strict=True):
        against = ["other votes"] if opposed else []
        if not other and found.reasons[row] != NO_REASON:
            against.append(found.reasons[row])
        reasons.append("; ".join(against) or NO_REASON)
    wrong = abs(found.wrong[row_of] - is_other)
    by_labels = Findings(
        labels=labels,
        wrong=wrong,
        doubt=abs(found.without_network[row_of] - is_other),
        flagged=wrong > 0.5,
        reasons=reasons,
        counted=1 / np.bincount(row_of)[row_of],
        rate=_rate_of_random_errors(found, scored),
        basis="random errors" if found.rates else None,
        rates=found.rates,
    )
    return _with_votes(by_labels, found, votes) if votes and votes.overlap else by_labels


def _rate_of_random_errors(found: LabelScores, labels: Labels) -> Rate:
    """Estimate the rate. From one label a pair, any that the model disagrees with may be wrong."""
    rate, disputed = float(found.wrong.mean()), float(((found.log_odds > 0) != labels).mean())
    if not found.rates:
        return Rate(rate, 0, 0.5)
    low = wilson(rate / _INFLATION, _SUREST_SHARE * len(labels))[0]
    high = min(0.5, _LEARNED * wilson(max(rate, disputed), len(labels))[1])
    # The estimate never falls much below 1%, even with clean labels.
    return Rate(rate, low if rate > 0.025 else 0, max(rate, high))


def _with_votes(by_labels: Findings, found: LabelScores, votes: Votes) -> Findings:
    """Judge again, by every vote and the model together."""
    pair, labels = votes.pair_of_row, by_labels.labels
    consensus = fit_consensus(votes, found.log_odds)
    # The network has seen the votes' label, which counts for less the more votes it rests on.
    with_network = consensus.log_odds + found.from_network / votes.counts.sum(1)
    wrong, doubt = (abs(expit(x)[pair] - labels) for x in (with_network, consensus.log_odds))
    rate, disagreements, (_, low, high) = float(wrong.mean()), votes.disagreements, by_labels.rate
    if is_told := len(disagreements) >= ENOUGH_PAIRS:
        # A vote differs from a whole crowd's majority at most as often as from one other vote.
        high = min(0.5, wilson(float(disagreements.mean()), len(disagreements))[1])
        # Annotators who all make one mistake never disagree, but the label model may see it.
        high = max(high, float(found.wrong.mean()) if found.rates else 0)
        low = wilson(rate / 2, len(disagreements))[0]
    return replace(
        by_labels,
        wrong=wrong,
        doubt=doubt,
        flagged=wrong > 0.5,
        counted=np.ones(len(labels)),
        rate=Rate(rate, min(low, rate), max(high, rate)),
        basis="votes" if is_told else by_labels.basis,
        accuracy=consensus.accuracy,
    )


class Reviewing:
    """The order in which a file's pairs are reviewed, and what verdicts change in the findings."""

    def __init__(self, found: Findings, keys: Indices) -> None:
        """`keys` has the `pair_key` of each row."""
        self._found = found
        self._keys, self._pair = np.unique(keys, return_inverse=True)
        self._first = np.unique(keys, return_index=True)[1]
        self._luck = (self._keys + 0.5) / 2**KEY_BITS
        # Where a pair's rows disagree, their commoner label stands for it.
        self._rows = np.bincount(self._pair, found.counted)
        self._matches = np.bincount(self._pair, found.counted * found.labels)
        self._labels = (2 * self._matches > self._rows).astype(np.int8)
        self._order = sampling.draw_order(self._by_pair(found.doubt), self._luck)

    def order_of_rows(self) -> ReviewOrder:
        """Give each pair's first row its rank. Its other rows come after all the pairs."""
        rank = np.zeros(len(self._pair), np.int64)
        rank[self._first] = self._order.rank
        rank[rank == 0] = np.arange(len(self._first), len(rank)) + 1
        return ReviewOrder(rank, self._order.weight[self._pair])

    def with_verdicts(self, verdicts: dict[int, Verdict]) -> Findings:
        """Settle the reviewed labels. If enough were reviewed in order, recalibrate the rest."""
        found, given = self._found, verdicts.values()
        judged = np.searchsorted(self._keys, np.array([*verdicts], np.int64))
        truth = np.full(len(self._keys), -1, np.int8)
        truth[judged] = [each.label for each in given]
        sample = self._sample(judged, [each.drawn for each in given])
        is_settled, is_refuted = truth[self._pair] >= 0, truth[self._pair] == 1 - found.labels
        if is_sampled := len(sample.pairs) >= min(sampling.FEWEST_VERDICTS, len(self._keys)):
            found = self._recalibrated(sample, truth[sample.pairs])
        wrong = np.where(is_settled, is_refuted, found.wrong)
        known = float(found.counted @ is_refuted / found.counted.sum())
        rate = Rate(*(max(each, known) for each in found.rate))
        flagged = _worst(wrong, found.counted, rate.value) if is_sampled else wrong > 0.5
        return replace(
            found,
            wrong=wrong,
            flagged=np.where(is_settled, is_refuted, flagged),
            reasons=np.where(is_settled, SETTLED, np.array(found.reasons, object)).tolist(),
            rate=rate,
        )

    def _sample(self, judged: Indices, as_drawn: list[tuple[float, float] | None]) -> Sample:
        """Find the sample by this order, or by that of the audit which was reviewed.

        The two differ if that audit had other options. Either gives a fair sample.
        """
        stated = np.array([each or (np.inf, 1) for each in as_drawn]).reshape(-1, 2)
        orders = (each[judged] for each in self._order), stated.T
        samples = (sampling.reviewed_sample(judged, ReviewOrder(*o), self._luck) for o in orders)
        return max(samples, key=lambda sample: len(sample.pairs))

    def _recalibrated(self, sample: Sample, truth: Labels) -> Findings:
        found, labels = self._found, self._labels
        were_wrong = (truth != labels[sample.pairs]).astype(np.int8)
        chance = sampling.calibrate(self._by_pair(found.wrong), labels, sample.pairs, were_wrong)
        agreeing = np.where(labels == 1, self._matches, self._rows - self._matches)
        others, at_stake = self._rows - agreeing, 2 * agreeing - self._rows
        rate = sampling.estimate_rate(
            expected=others + chance * at_stake,
            variance=chance * (1 - chance) * at_stake**2,
            found=others[sample.pairs] + were_wrong * at_stake[sample.pairs],
            sample=sample,
            weight=self._order.weight,
            total=self._rows.sum(),
        )
        wrong = abs(chance[self._pair] - (found.labels != labels[self._pair]))
        return replace(found, wrong=wrong, rate=rate, basis="verdicts")

    def _by_pair(self, wrong: Floats) -> Floats:
        """Turn each row's chance of being wrong into that of its pair's commoner label."""
        of_commoner = abs(wrong - (self._found.labels != self._labels[self._pair]))
        return np.asarray(np.bincount(self._pair, of_commoner) / np.bincount(self._pair))


def _worst(wrong: Floats, counted: Floats, share: float) -> NDArray[np.bool_]:
    """Mark a share of the labels, those that are likeliest to be wrong."""
    order = np.argsort(-wrong, kind="stable")
    count = np.searchsorted(np.cumsum(counted[order]), share * counted.sum() + 0.5)
    return np.asarray(wrong >= wrong[order[count - 1]]) if count else np.zeros(len(wrong), bool)
