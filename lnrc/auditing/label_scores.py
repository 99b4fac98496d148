"""How likely each label is to be wrong, and why."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from lnrc.config.resources import Resources
from lnrc.corpus.corpus import Corpus
from lnrc.encoders.encoder import Encoder
from lnrc.label_model.model import ENCODER, LabelModel, plain_probabilities
from lnrc.label_model.rates import FlipRates
from lnrc.label_model.related_pairs import count_related
from lnrc.methods.confident_learning import ConfidentLearning
from lnrc.methods.guided import Guided
from lnrc.methods.with_label_model import LabelModelLearner
from lnrc.training.in_process import train_run
from lnrc.training.run import Run, RunConfig
from lnrc.utils.arrays import Floats, Labels

_OWN_MODEL = "given probabilities"
_SUREST = 0.001
# The network has seen the labels, so a weight fitted to them would be too high. This one is fixed.
_DYNAMICS_WEIGHT = 0.4


@dataclass(frozen=True)
class LabelScores:
    """For each training pair: the chance that its label is wrong, and what speaks against it."""

    wrong: Floats
    labels: Labels
    reasons: list[list[str]]
    rates: FlipRates | None
    """None if they cannot be estimated."""
    log_odds: Floats
    """The label model's log-odds of a true match, which have not seen the pair's own label."""
    from_network: Floats
    """What a network has added to those."""
    without_network: Floats
    """`wrong`, as it would be with no network."""
    suspect: NDArray[np.bool_]
    """The labels that are worth a review."""


def score_labels(
    corpus: Corpus,
    network: RunConfig | None,
    encoder: Encoder | None,
    resources: Resources,
    probabilities: Floats | None = None,
) -> LabelScores:
    """Combine the label model with any of a network, an encoder and a user's `probabilities`."""
    labels = corpus.train.labels
    signs, scores = 2.0 * labels - 1, {}
    related = count_related(corpus.train)
    against = {
        "contradictory repeat": np.where(labels, related.repeats_against, related.repeats_for) > 0,
        "broken triangle": np.where(labels, related.triangles_against, related.triangles_for) > 0,
    }
    if probabilities is not None:
        scores[_OWN_MODEL] = logit(probabilities.clip(_SUREST, 1 - _SUREST))
    label_model = LabelModel.fit(corpus, encoder, scores) if scores or not network else None
    if network:
        guided = replace(network, method=Guided(encoder=encoder.name if encoder else ""))
        trainer = train_run(Run(corpus, guided, seed=0), resources, keep_margins=True)
        assert isinstance(trainer.learner, LabelModelLearner)
        label_model = label_model or trainer.learner.label_model
        margins = np.nanmean(trainer.margins, axis=0)
        against["training dynamics"] = margins < 0
    assert label_model is not None
    lexical = label_model.signals["lexical"].scores
    against["cross-fitted model"] = signs * lexical < 0
    for name, each in label_model.external.items():
        # An angle has no natural border, so it is cut where it gives as many matches.
        border = np.quantile(each, (lexical < 0).mean()) if name == ENCODER else 0
        against[name] = signs * (each - border) < 0
    log_odds = label_model.log_odds()
    added = np.zeros_like(log_odds)
    if network:
        dynamics = signs * margins
        added = _DYNAMICS_WEIGHT * (dynamics - lexical) if label_model.informative else dynamics
    wrong, plain = (
        abs(label_model.rates.posterior(each, labels) - labels)
        for each in (log_odds + added, log_odds)
    )
    suspect = _suspect(wrong, labels, expit(log_odds), plain_probabilities(corpus))
    # Of a pair that has both labels, one is right.
    suspect &= ~against["contradictory repeat"] | (wrong > 0.5)
    against["cross-fitted model"] |= suspect & ~np.any([*against.values()], axis=0)
    reasons = [[*compress(against, holds)] for holds in zip(*against.values(), strict=True)]
    rates = label_model.rates if label_model.informative else None
    return LabelScores(wrong, labels, reasons, rates, log_odds, added, plain, suspect)


def _suspect(wrong: Floats, labels: Labels, *matches: Floats) -> NDArray[np.bool_]:
    """Mark the labels of each class that are likeliest to be wrong, and never all of them.

    People err on hard pairs, where `wrong` stays low. So their number also counts those that the
    first model's chances of a match dispute, and that confident learning prunes by any model's.
    """
    own, suspect = abs(1 - labels - matches[0]), np.zeros(len(labels), bool)
    is_pruned = np.min([ConfidentLearning().pair_weights(each, labels) for each in matches], 0) == 0
    for rows in (np.flatnonzero(labels == label) for label in np.unique(labels)):
        is_likely = (wrong[rows] > 0.5) & (own[rows] < own[rows].mean())
        count = min(len(rows) - 1, (is_likely | (is_pruned & (own < 0.5))[rows]).sum())
        suspect[rows[np.argsort(-wrong[rows], kind="stable")[:count]]] = True
    return suspect
