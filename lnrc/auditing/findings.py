"""What an audit finds in a file, from one label a pair or from votes, and from any verdicts."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from lnrc.auditing import sample as sampling
from lnrc.auditing.label_scores import LabelScores
from lnrc.auditing.pair_keys import KEY_BITS
from lnrc.auditing.review import SETTLED, Verdict
from lnrc.auditing.sample import ReviewOrder, Sample
from lnrc.corpus.votes import Votes
from lnrc.label_model.consensus import fit_consensus
from lnrc.utils.arrays import Floats, Indices, Labels
from lnrc.utils.intervals import Rate, lower_bound, share_of

Basis = Literal["random errors", "votes", "verdicts"]
NO_REASON = "none"
# The rate of random errors is read from about a fifth of the pairs. A weak model inflates it, by up
# to its other disputes times this number, over the root of the number of pairs.
_SUREST_SHARE, _INFLATION = 0.2, 25
# Hard pairs pass for wrong labels, and errors that a model has learned pass for right ones.
_MARGIN = 1.25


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
    consensus: Labels
    """The label of all the pair's votes together."""
    accuracy: Floats | None = None
    """Each annotator's, if there are votes."""

    def flag_precision(self) -> tuple[float, float] | None:
        """Return the share of the flagged labels that are wrong, at either end of the rate."""
        if not (self.basis and self.flagged.any()):
            return None
        shifted = (expit(logit(self.wrong) + shift) for shift in np.arange(-12, 12, 0.5))
        curve = [(np.average(x, weights=self.counted), x[self.flagged].mean()) for x in shifted]
        low, high = np.interp(self.rate[1:], *np.transpose(curve)).tolist()
        return low, high


def find_errors(
    found: LabelScores, row_of: Indices, labels: Labels, votes: Votes | None
) -> Findings:
    """Judge a file's `labels` by the scores of a corpus's.

    `row_of` has the corpus's row for each of the file's, which is a copy, a vote or a majority.
    """
    is_other = found.labels[row_of] != labels
    is_opposed = votes.counts[votes.pair_of_row, 1 - labels] > 0 if votes else is_other
    reasons = []
    for row, other, opposed in zip(row_of.tolist(), is_other, is_opposed, strict=True):
        against = (["other votes"] if opposed else []) + ([] if other else found.reasons[row])
        reasons.append("; ".join(against) or NO_REASON)
    by_labels = Findings(
        labels=labels,
        wrong=abs(found.wrong[row_of] - is_other),
        doubt=abs(found.without_network[row_of] - is_other),
        flagged=found.suspect[row_of] != is_other,
        reasons=reasons,
        counted=1 / np.bincount(row_of)[row_of],
        rate=_rate_of_random_errors(found),
        basis="random errors" if found.rates else None,
        consensus=found.labels[row_of],
    )
    return _with_votes(by_labels, found, votes) if votes and votes.overlap else by_labels


def _rate_of_random_errors(found: LabelScores) -> Rate:
    """Estimate the rate. From one label a pair, any that the model disagrees with may be wrong."""
    rate, labels = float(found.wrong.mean()), found.labels
    disputed = float(((found.log_odds > 0) != labels).mean())
    if not found.rates:
        return Rate(rate, 0, 0.5)
    surest, others = _SUREST_SHARE * len(labels), max(0, disputed - rate)
    low = lower_bound(rate / _MARGIN * surest, surest) - others * _INFLATION / len(labels) ** 0.5
    high = _MARGIN * share_of(max(rate, disputed) * len(labels), len(labels)).high
    # The low end is rounded down, since the estimate is never 0, even with clean labels.
    return Rate(rate, max(0, float(low) // 0.01 / 100), max(rate, min(0.5, high)))


def _with_votes(by_labels: Findings, found: LabelScores, votes: Votes) -> Findings:
    """Judge again, by every vote and the model together."""
    pair, labels = votes.pair_of_row, by_labels.labels
    consensus = fit_consensus(votes, found.log_odds)
    # The network has seen the votes' label, which counts for less the more votes it rests on.
    with_network = consensus.log_odds + found.from_network / votes.counts.sum(1)
    wrong, doubt = (abs(expit(x)[pair] - labels) for x in (with_network, consensus.log_odds))
    rate, count = float(wrong.mean()), len(votes.disagreements)
    # A vote differs from a whole crowd's majority at most as often as from one other vote.
    high = share_of(votes.disagreements.sum(), count).high
    # Annotators who all make one mistake never disagree, but the label model may see it.
    high = max(high, rate, float(found.wrong.mean()) if found.rates else 0)
    # A tied record has its first vote as its label, and that annotator may be faultless.
    is_tied = ((votes.majority < 0) & (np.bincount(pair) == 1))[pair]
    low = float(lower_bound((wrong * ~is_tied).mean() / 2 * count, count))
    return replace(
        by_labels,
        wrong=wrong,
        doubt=doubt,
        flagged=(wrong > 0.5) | (consensus.labels[pair] != labels),
        counted=np.ones(len(labels)),
        rate=Rate(rate, low, high),
        basis="votes",
        consensus=consensus.labels[pair],
        accuracy=consensus.accuracy,
    )


class Reviewing:
    """The order in which a file's pairs are reviewed, and what verdicts change in the findings."""

    def __init__(self, found: Findings, keys: Indices) -> None:
        """`keys` has the `pair_key` of each row."""
        self._found = found
        self._keys, self._first, self._pair = np.unique_all(keys)[:3]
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
            found = self._recalibrated(sample, truth)
        wrong = np.where(is_settled, is_refuted, found.wrong)
        known = float(found.counted @ is_refuted / found.counted.sum())
        rate = Rate(*(max(each, known) for each in found.rate))
        flagged = np.where(is_settled, is_refuted, found.flagged)
        share = np.clip(np.average(flagged, weights=found.counted), rate.low, rate.high)
        suspicion, share = (wrong, rate.value) if is_sampled else (wrong + flagged, share)
        return replace(
            found,
            wrong=wrong,
            flagged=np.where(is_settled, is_refuted, _worst(suspicion, found.counted, share)),
            reasons=np.where(is_settled, SETTLED, np.array(found.reasons, object)).tolist(),
            rate=rate,
            consensus=np.where(is_settled, truth[self._pair], found.consensus),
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
        were_wrong = (truth != labels)[sample.pairs].astype(np.int8)
        chance = sampling.calibrate(self._by_pair(found.wrong), labels, sample.pairs, were_wrong)
        agreeing = np.where(labels == 1, self._matches, self._rows - self._matches)
        others, at_stake = self._rows - agreeing, 2 * agreeing - self._rows
        expected, variance = others + chance * at_stake, chance * (1 - chance) * at_stake**2
        total = self._rows.sum()
        rate_of = partial(sampling.estimate_rate, expected, variance, self._order.weight, total)
        # People skip the hard pairs, so the labels of those may be all right or all wrong.
        fewest, most = others + np.where(truth < 0, [[0], [1]], truth != labels) * at_stake
        drawn = sample.with_skipped(self._order, truth < 0)
        value, low = rate_of(sample, fewest).value, rate_of(drawn, fewest).low
        rate = Rate(value, min(low, value), max(rate_of(drawn, most).high, value))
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
