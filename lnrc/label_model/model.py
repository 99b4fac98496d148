"""The label model: infers each training pair's true label, with no network and no given rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import cachetools
import numpy as np
from scipy.special import expit

from lnrc.corpus.copies import first_copies
from lnrc.corpus.corpus import Corpus, Split
from lnrc.corpus.groups import fold_groups
from lnrc.encoders.encoder import Encoder
from lnrc.label_model.external_scores import JointRegression
from lnrc.label_model.lexical import LexicalModel
from lnrc.label_model.rates import RARE, FlipRates, combine, estimate_rates
from lnrc.label_model.related_pairs import RelatedPairs, count_related
from lnrc.utils.arrays import Floats, Indices, Labels
from lnrc.utils.digests import shuffled

_FOLDS = 5
_FIRST_GUESS, _IF_UNKNOWN = FlipRates(0.25, 0.25), FlipRates(0.15, 0.15)
# An external score is expected to predict the labels, so it takes less to show that it does.
_ENOUGH_Z, _ENOUGH_Z_WITH_EXTERNAL = 3, 2
# Beside a strong external score, the lexical weights may need a narrower prior than they do alone.
_WIDTHS, _LIKELIEST_WIDTH, _WIDTH_SPREAD = (0.2, 0.4, 0.7, 1.0), 0.6, 0.5

# With this many labels in a rare class, half of them may be found wrong. With fewer, less.
_ENOUGH_OF_A_CLASS = 40
_IF_CHECKED = 0.001
ENCODER = "sentence encoder"


@dataclass(frozen=True)
class Signal:
    """A score for each pair, made without its label, and the normal prior of its weight."""

    scores: Floats
    mean: float
    spread: float


@dataclass(frozen=True)
class LabelModel:
    """A fitted lexical model, the flip rates that it implies, and signals of each true label."""

    lexical: LexicalModel
    informative: bool
    """Whether the lexical model predicts the labels. If not, a noise rate is assumed."""
    rates: FlipRates
    labels: Labels
    label_rates: FlipRates
    """The same rates, or arrays of them if votes or a review make some labels surer than others."""
    signals: dict[str, Signal]
    external: dict[str, Floats]
    """The scores that the `lexical` signal was fitted with, such as the encoder's."""
    row_of: Indices
    """Each training row's index in the arrays above, which hold the copies of a pair once."""

    @classmethod
    def fit(
        cls,
        corpus: Corpus,
        encoder: Encoder | None = None,
        scores: Mapping[str, Floats] | None = None,
        as_first_released: bool = False,
    ) -> Self:
        """Cross-fit the lexical model, estimate the rates from it, and do both once more.

        An encoder, and any other `scores` that rise with the chance of a match, join its
        regression. New pairs have no such `scores`, so with them the result only judges labels.
        `as_first_released` counts copies as votes and spares no rare class: that is how the
        lexical model of a sweep that did not store it is got back.
        """
        row_of = np.arange(len(corpus.train))
        if not as_first_released:
            corpus, row_of = corpus.without_copies()
        split = corpus.train
        external = {ENCODER: encoder.scores(corpus, split.pairs)} if encoder else {}
        kept = np.unique(row_of, return_index=True)[1]
        external |= {name: each[kept] for name, each in (scores or {}).items()}
        folds = _folds(corpus)
        model, design = LexicalModel.prepare(corpus, split.pairs)
        regression = JointRegression(design, [*external.values()])
        labels = split.labels
        fewer = int(np.bincount(labels, minlength=2).min())
        is_rare = 0 < fewer < RARE * len(labels) and not as_first_released
        rates = _FIRST_GUESS.sparing_rare_class(labels, 0.25) if is_rare else _FIRST_GUESS
        lowest = 0.01 * (fewer / len(labels) / RARE if is_rare else 1)
        # A review mends the surest pairs first, and those are the ones that tell the rates.
        unmended = labels if split.given is None else split.given
        # On new sentences and topics, the words may earn next to no weight.
        tried = _WIDTHS if split.group is None else (0.07, *_WIDTHS)
        for widths in ([_LIKELIEST_WIDTH], tried) if external else ([1.0], [1.0]):
            each_label = _by_label(rates, split)
            width, held_out = _cross_fit(regression, labels, folds, each_label, widths)
            z = max(_correlation_z(each, labels) for each in (held_out, *external.values()))
            informative = z > (_ENOUGH_Z_WITH_EXTERNAL if external else _ENOUGH_Z)
            rates = _IF_UNKNOWN
            if informative:
                rates = estimate_rates(held_out, unmended, lowest, for_use=corpus.is_for_use)
            rates = rates.after_correcting(float((unmended != labels).mean()))
            if is_rare:
                shown = fewer**2 / (fewer**2 + _ENOUGH_OF_A_CLASS**2)
                rates = rates.sparing_rare_class(labels, shown * (1 if informative else 0.15))
        # A narrow prior leaves the scores too timid, so they are scaled to fit the labels again.
        (scale,) = combine(held_out[:, None], labels, rates, [1], [0.2]) if external else [1.0]
        signals = {
            "bias": Signal(np.ones(len(split)), 0, 0.3),
            "lexical": Signal(scale * held_out, float(informative), 0.3),
            **_related_signals(count_related(split), rates),
            **_popularity(split),
        }
        each_label = _by_label(rates, split)
        if split.group is not None and informative:
            # This says nothing of a new pair, but it does of the labels at hand.
            by_pair = _folds(replace(corpus, train=replace(split, group=None)))
            with_group = _cross_fit(regression, labels, by_pair, each_label, [width])[1]
            signals["its own group"] = Signal(scale * (with_group - held_out), 1, 0.3)
        weights, curves = regression.parts(scale * regression.fit(labels, each_label, width))
        curve = curves[0] if encoder else None
        model = replace(model, weights=weights, encoder=encoder, curve=curve)
        return cls(model, informative, rates, labels, each_label, signals, external, row_of)

    def log_odds(self) -> Floats:
        """Return each pair's log-odds of a true positive, from a weighted sum of the signals."""
        signals = self.signals.values()
        scores = np.column_stack([each.scores for each in signals])
        means, spreads = [each.mean for each in signals], [each.spread for each in signals]
        return scores @ combine(scores, self.labels, self.label_rates, means, spreads)

    def posterior(self) -> Floats:
        """Return each training row's chance of being a true positive, given its own label too."""
        return self.label_rates.posterior(self.log_odds(), self.labels)[self.row_of]


def _by_label(rates: FlipRates, split: Split) -> FlipRates:
    """Give each training label its own rates, if its votes or a reviewer say how sure it is."""
    doubt, own = split.doubt, list[Any](rates)
    if doubt is not None:
        own = [(doubt + max(0, rate - doubt.mean())).clip(_IF_CHECKED, 0.48) for rate in own]
    if split.verdicts is not None:
        own = [np.where(split.verdicts >= 0, _IF_CHECKED, rate) for rate in own]
    return FlipRates._make(own)


def plain_probabilities(corpus: Corpus) -> Floats:
    """Cross-validate the lexical regression as if every label were right. Returns P(label is 1)."""
    _, design = LexicalModel.prepare(corpus, corpus.train.pairs)
    folds = _folds(corpus)
    regression, no_noise = JointRegression(design, []), FlipRates(1e-6, 1e-6)
    return np.asarray(expit(_cross_fit(regression, corpus.train.labels, folds, no_noise, [1])[1]))


@cachetools.cached(cachetools.LRUCache(8), key=lambda corpus, encoder: (corpus.digest, encoder))
def fit_label_model(corpus: Corpus, encoder: Encoder | None) -> LabelModel:
    """Fit a label model, or return the one that this process has lately fitted to the same data."""
    return LabelModel.fit(corpus, encoder)


def _cross_fit(
    regression: JointRegression,
    labels: Labels,
    fold: Indices,
    rates: FlipRates,
    widths: Sequence[float],
) -> tuple[float, Floats]:
    """Return the most probable width of the prior, and the held-out log-odds that it gives."""
    held_out = {width: np.zeros(len(labels)) for width in widths}
    for width, own in product(widths, [fold == number for number in range(_FOLDS)]):
        weights = regression.fit(labels, rates, width, 1.0 - own)
        held_out[width][own] = regression.log_odds(weights)[own]

    def log_posterior(width: float) -> float:
        prior = -(np.log(max(width, _WIDTHS[0]) / _LIKELIEST_WIDTH) ** 2) / (2 * _WIDTH_SPREAD**2)
        return float(prior + rates.log_likelihood(held_out[width], labels).sum())

    best = max(widths, key=log_posterior)
    return best, held_out[best]


def _folds(corpus: Corpus) -> Indices:
    """Assign each training row a fold. A pair's copies share theirs, and so does a group."""
    if corpus.train.group is not None:
        return fold_groups(corpus.train.group, corpus.identities[corpus.train.pairs], _FOLDS)
    pairs = corpus.train.pairs
    spelt_alike = np.sort(pairs[first_copies(corpus.identities[pairs])], axis=1)
    pair = np.unique(spelt_alike, axis=0, return_inverse=True)[1].ravel()
    return shuffled(int(pair.max()) + 1, "folds")[pair] % _FOLDS


def _correlation_z(scores: Floats, labels: Labels) -> float:
    covariance = ((scores - scores.mean()) * labels).mean()
    return float(covariance / (scores.std() * labels.std() + 1e-12) * np.sqrt(len(labels)))


def _popularity(split: Split) -> dict[str, Signal]:
    """Return signals from how often each sentence occurs: common ones tend to be matched."""
    counts = np.log(np.sort(np.bincount(split.pairs.ravel())[split.pairs], axis=1))
    rarer, commoner = (counts - counts.mean(axis=0)).T
    return {"rarer sentence": Signal(rarer, 0, 1), "commoner sentence": Signal(commoner, 0, 1)}


def _related_signals(related: RelatedPairs, rates: FlipRates) -> dict[str, Signal]:
    """Turn counts into signals. One repeat counts as a label; more count less, as likely copies."""
    against, in_favour = rates.evidence(np.array([0, 1], np.int8))
    repeats = in_favour * np.log2(1 + related.repeats_for) + against * np.log2(
        1 + related.repeats_against
    )
    return {
        "repeats": Signal(repeats, 1, 0.1),
        "closed triangles": Signal(np.log1p(related.triangles_for), 2, 1.5),
        "open triangles": Signal(-np.log1p(related.triangles_against), 2, 1.5),
    }
