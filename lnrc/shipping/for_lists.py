"""Learning what `match` needs, by taking the texts of train and dev as a list."""

from dataclasses import replace
from operator import ne
from typing import get_args

import numpy as np
from scipy.special import logit, softmax
from scipy.stats import rankdata

from lnrc.corpus.corpus import Corpus
from lnrc.inference.candidates import SAMPLE, Catalogue, distances, trigram_shares
from lnrc.inference.classifier import Classifier
from lnrc.inference.list_scoring import LEAST_SCORE, ListScoring
from lnrc.inference.model_folder import SavedModel
from lnrc.inference.pair_scores import PairScores
from lnrc.text.boilerplate import body_of, find_boilerplate, without
from lnrc.text.runs import PHRASE
from lnrc.text.slot_values import Kind
from lnrc.text.templates import difference_alone
from lnrc.utils.arrays import Floats, Labels
from lnrc.utils.digests import shuffled

_TEXTS, _DEV_PAIRS, _CANDIDATES = 20_000, 500, 5
_SHARES, _SHARPNESS, _LEAST_SPREAD = np.linspace(0.15, 0.85, 8), 15, 0.3
# Shares are compared on the candidates that stand out this far, if the model is in doubt.
_LEAST_MARGIN = 1.5
# Scores are those of a model that was trained with a share of matches in this range.
_USUAL_MATCHES = 0.4, 0.6
# Boilerplate stays in if the model would lose this share of its agreement with the dev labels.
_MOST_LOST = 0.2
# If no more of the texts than this have boilerplate, one scoring serves with and without it.
_FEW_CUT = 0.05
# The bars that every pair and no pair reaches, and the standard errors that overturn a usual one.
_ALWAYS, _NEVER, _CLEARLY = -1000.0, 1000.0, 3
# A kind of pair is usual among the matches if it is this share of them, and a few more.
_MANY_MATCHES, _FEW_PAIRS = 0.15, 2


def ready_for_lists(saved: SavedModel, corpus: Corpus, truth: Floats, device: str) -> SavedModel:
    """Add what `match` needs. `truth` has each dev pair's chance of being a match."""
    texts = np.unique(corpus.train.pairs)
    sample = [corpus.raw[n] for n in texts[shuffled(len(texts), "list")[:_TEXTS]]]
    saved = replace(saved, trigrams=trigram_shares(sample))
    rows = np.sort(shuffled(len(truth), "list")[:_DEV_PAIRS])
    train = corpus.train.take(shuffled(len(corpus.train), "list")[: SAMPLE // 2 - len(rows)])
    listed = [corpus.raw[n] for n in np.r_[corpus.dev.pairs[rows], train.pairs].ravel()]
    labels = np.r_[corpus.dev.labels[rows], train.labels]
    shift = logit(truth.mean().clip(*_USUAL_MATCHES)) - logit(truth.mean().clip(0.01, 0.99))
    scoring = _scoring(Classifier(saved, device), listed, labels, truth[rows] + 1e-9, shift)
    return saved.with_card(lists=scoring)


def _scoring(
    classifier: Classifier, texts: list[str], labels: Labels, chances: Floats, shift: float
) -> ListScoring:
    """Learn to score texts as `match` will. They are those of labelled pairs, dev's first."""
    sides = [texts[side : 2 * len(chances) : 2] for side in (0, 1)]
    whole, found = classifier.log_odds(*sides), find_boilerplate(texts)
    bodies = [[without(found, body_of(found, text), PHRASE) for text in side] for side in sides]
    omits = bodies == sides or _agree_as_well(classifier.log_odds(*bodies), whole, chances)
    mean, spread = _normal(whole, chances)
    plain = ListScoring(shift=shift, match_log_odds=min(mean - 2 * spread, -shift))
    listed = classifier.catalogue(texts, boilerplate=found, omits=omits)
    update: dict[str, object] = {"omits_boilerplate": omits}
    if np.mean([*map(ne, listed.texts, listed.bodies)]) > _FEW_CUT:
        uncut = classifier.catalogue(texts, listed, omits=False)
        update["of_whole_texts"] = _weighed(classifier, plain, uncut, chances)
    plain = plain.model_copy(update={"slot_bars": _slot_bars(classifier, listed, labels, shift)})
    return _weighed(classifier, plain, listed, chances).model_copy(update=update)


def _slot_bars(
    classifier: Classifier, listed: Catalogue, labels: Labels, shift: float
) -> dict[Kind, float]:
    """Learn whether texts that fill a template differently match: always, never, or by the model.

    Other names never match, unless such pairs mostly do or are many of the matches. Then numbers
    and tags may differ too. Any other answer stands unless one gets clearly more labels right.
    """
    pairs = np.array(listed.bodies, object)[listed.identity.reshape(-1, 2)]
    kinds, tried = np.array([*map(difference_alone, *pairs.T)]), np.array([_NEVER, -shift, _ALWAYS])
    bars, usual = dict[Kind, float](), _NEVER
    for kind in reversed(get_args(Kind)):
        own = kinds == kind
        many = min(own.sum() / 2, _MANY_MATCHES * labels.sum()) + _FEW_PAIRS
        if kind in ("word", "aside") or labels[own].sum() > many:
            usual = _ALWAYS if kind == "aside" else -shift
        bars[kind] = usual
        if own.any() and usual != _NEVER:
            calls = classifier.log_odds(*pairs[own].T) >= tried[:, None]
            by_chance = _CLEARLY * np.sqrt((calls != calls[tried == usual]).sum(axis=1))
            costs = (calls != labels[own]).sum(axis=1) + by_chance + (tried != usual)
            bars[kind] = float(tried[costs.argmin()])
    return bars


def _weighed(
    classifier: Classifier, plain: ListScoring, listed: Catalogue, chances: Floats
) -> ListScoring:
    """Weigh the model against the distance.

    A candidate that nobody labelled may be a match too, so only the known matches are learnt from.
    """
    labelled = listed.identity[: 2 * len(chances)].reshape(-1, 2)
    of_dev = listed.vectors[: labelled.max() + 1]
    candidates = listed.nearest(of_dev, _CANDIDATES + 1)
    candidates = candidates[candidates[:, 0] != candidates[:, 1]]

    reach = sum(_normal(distances(listed.vectors, labelled), chances))
    background = float(listed.background(of_dev, reach, 1).mean())
    plain = plain.model_copy(update={"match_distance": reach, "background": background})
    score = PairScores(classifier, plain, listed, listed.templates if plain.slot_bars else {})
    of_labelled, of_candidates = score.parts(labelled)[:2], score.parts(candidates)[:2]
    chances = np.where(np.isinf(of_labelled[1]), 1e-9, chances)

    def with_share(share: float) -> ListScoring:
        scoring = plain.model_copy(update={"share": share})
        mean, spread = _normal(scoring.scores(*of_labelled), chances)
        return scoring.model_copy(update={"of_matches": (mean, max(spread, _LEAST_SPREAD))})

    def best_cut(scoring: ListScoring, lowest: float) -> tuple[float, float]:
        return scoring.best_cut(scoring.scores(*of_candidates), lowest=lowest)

    merits = np.array([best_cut(with_share(each), each * _LEAST_MARGIN)[1] for each in _SHARES])
    scoring = with_share(float(softmax(_SHARPNESS * merits) @ _SHARES))
    return scoring.model_copy(update={"cut": best_cut(scoring, LEAST_SCORE)[0]})


def _agree_as_well(of_bodies: Floats, of_whole: Floats, chances: Floats) -> bool:
    """Whether pairs' log-odds follow their labels nearly as well without their boilerplate.

    What texts repeat may be what makes them match, as with an error that tickets quote.
    """
    kept, told = (np.cov(rankdata(each), chances)[0, 1] for each in (of_bodies, of_whole))
    return bool(kept >= told - _MOST_LOST * abs(told))


def _normal(values: Floats, weights: Floats) -> tuple[float, float]:
    """Return the weighted mean and standard deviation."""
    mean = np.average(values, weights=weights)
    return float(mean), float(np.sqrt(np.average((values - mean) ** 2, weights=weights)))
