"""All the evidence on a set of noisy labels, weighed together. It is told no noise rate."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lnrc.arrays import Floats, Indices, Labels
from lnrc.data.corpus import Corpus, Split
from lnrc.data.quality import distinct_pairs
from lnrc.evidence.flips import Rates, combine, estimate_rates, regress
from lnrc.evidence.lexical import Lexical
from lnrc.evidence.votes import Votes, count_votes
from lnrc.keys import shuffled

_FOLDS = 5
_FIRST_GUESS, _IF_UNKNOWN = Rates(0.25, 0.25), Rates(0.15, 0.15)
_ENOUGH_Z = 3


@dataclass(frozen=True)
class Witness:
    """A score for each pair that has not seen its label, and the prior for its weight."""

    scores: Floats
    mean: float
    spread: float


@dataclass(frozen=True)
class Guide:
    """The lexical model, the noise rates that it finds, and witnesses to each true label."""

    lexical: Lexical
    informative: bool
    """Whether it predicts the labels at all. If not, any noise rate fits, and one is assumed."""
    rates: Rates
    labels: Labels
    checked: NDArray[np.bool_]
    """The labels that are known to be right."""
    witnesses: dict[str, Witness]

    @classmethod
    def fit(cls, corpus: Corpus) -> Self:
        """Cross-fit the lexical model, estimate the rates from it, and do both once more."""
        split, review = corpus.train, corpus.reviewed
        model, design = Lexical.prepare(corpus, split.pairs)
        fold, rates, labels = _folds(split), _FIRST_GUESS, split.labels
        # A review mends the surest pairs first, and those are the ones that tell the rates.
        unmended, held_out = review.before if review else labels, np.zeros(len(split))
        for _ in range(2):
            for own in (fold == number for number in range(_FOLDS)):
                held_out[own] = (design @ regress(design, labels, rates, 1.0 - own))[own]
            informative = _correlation_z(held_out, labels) > _ENOUGH_Z
            rates = estimate_rates(held_out, unmended) if informative else _IF_UNKNOWN
            rates = rates.less(float((unmended != labels).mean()))
        witnesses = {
            "bias": Witness(np.ones(len(split)), 0, 0.3),
            "lexical": Witness(held_out, float(informative), 0.3),
            **_voters(count_votes(split), rates),
            **_popularity(split),
        }
        model = replace(model, weights=regress(design, labels, rates))
        checked = review.checked if review else np.zeros(len(split), bool)
        return cls(model, informative, rates, labels, checked, witnesses)

    def with_witnesses(self, **more: Witness) -> Self:
        """Add witnesses, or replace some."""
        return replace(self, witnesses=self.witnesses | more)

    def log_odds(self) -> Floats:
        """Weigh the witnesses, for each pair's log-odds of being a true positive."""
        witnesses = self.witnesses.values()
        scores = np.column_stack([each.scores for each in witnesses])
        means, spreads = [each.mean for each in witnesses], [each.spread for each in witnesses]
        return scores @ combine(scores, self.labels, self.rates, means, spreads)

    def posterior(self) -> Floats:
        """Give each pair's chance of being a true positive, its own label taken into account."""
        inferred = self.rates.posterior(self.log_odds(), self.labels)
        return np.where(self.checked, self.labels, inferred)


def _folds(split: Split) -> Indices:
    """Deal pairs out, with all copies of one in the same fold."""
    pair = distinct_pairs(split.pairs)
    return shuffled(int(pair.max()) + 1, "folds")[pair] % _FOLDS


def _correlation_z(scores: Floats, labels: Labels) -> float:
    covariance = ((scores - scores.mean()) * labels).mean()
    return float(covariance / (scores.std() * labels.std() + 1e-12) * np.sqrt(len(labels)))


def _popularity(split: Split) -> dict[str, Witness]:
    """In most sets, sentences that occur in many pairs are more often matched."""
    counts = np.log(np.sort(np.bincount(split.pairs.ravel())[split.pairs], axis=1))
    rarer, commoner = (counts - counts.mean(axis=0)).T
    return {"rarer sentence": Witness(rarer, 0, 1), "commoner sentence": Witness(commoner, 0, 1)}


def _voters(votes: Votes, rates: Rates) -> dict[str, Witness]:
    """A repeat counts as much as the pair's own label. More count less: they may be copies."""
    against, in_favour = rates.evidence(np.array([0, 1], np.int8))
    repeats = in_favour * np.log2(1 + votes.repeats_for) + against * np.log2(
        1 + votes.repeats_against
    )
    return {
        "repeats": Witness(repeats, 1, 0.1),
        "closed triangles": Witness(np.log1p(votes.triangles_for), 2, 1.5),
        "open triangles": Witness(-np.log1p(votes.triangles_against), 2, 1.5),
    }
