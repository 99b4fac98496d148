"""The duplicates within a list of texts, or each text's best matches in another, by number."""

from functools import partial

import numpy as np
import pandas as pd

from lnrc.inference.candidates import Catalogue, stacked
from lnrc.inference.classifier import Classifier
from lnrc.inference.clusters import cluster
from lnrc.inference.list_scoring import LEAST_SCORE
from lnrc.inference.pair_scores import PairScores
from lnrc.text.identity import same_text
from lnrc.text.templates import Templates
from lnrc.utils.arrays import Indices

CANDIDATES = 10
# A text in a crowd gets this many candidates in turn, unless a turn would add too many pairs.
_DEPTHS, _MOST_PAIRS = (30, 100), 2_000_000


def duplicates(
    classifier: Classifier,
    listed: Catalogue,
    templates: Templates,
    top: int | None,
    threshold: float | None,
) -> tuple[pd.DataFrame, Indices, float]:
    """Return the matching pairs of a list, the group of each of its texts, and the threshold."""
    score = PairScores(classifier, classifier.card.lists, listed, templates)
    candidates = _each_once(listed.nearest(listed.vectors, max(CANDIDATES, top or 0) + 1))
    score.heed(pairs := _deepened(listed, candidates, score))
    threshold = score.threshold(candidates, len(listed.texts)) if threshold is None else threshold
    found = score.table(pairs)
    found = found[found.probability >= threshold]
    group = cluster(np.arange(len(listed.texts)), found[["a", "b"]].to_numpy(), score, threshold)
    group = _with_parts_joined(classifier, listed, group, score, threshold)
    if top:
        sides = found[["a", "b"]].to_numpy().ravel()
        rank = pd.Series(sides).groupby(sides).cumcount().to_numpy()
        found = found[rank.reshape(-1, 2).min(axis=1) < top]

    # A copy gets one row, beside its first, and not one beside every other copy.
    firsts = listed.first[listed.identity]
    later = np.flatnonzero(firsts != np.arange(len(firsts)))
    copies = pd.DataFrame({"a": firsts[later], "b": later, "probability": 1, "pair_probability": 1})
    found = found.assign(a=listed.first[found.a], b=listed.first[found.b])
    return pd.concat([copies, found], ignore_index=True), group[listed.identity], threshold


def best_matches(
    classifier: Classifier,
    asked: Catalogue,
    known: Catalogue,
    templates: Templates,
    top: int | None,
    threshold: float | None,
) -> tuple[pd.DataFrame, float]:
    """Return each asked text's `top` matches among the known ones, and the threshold."""
    queries, count, top = known.weighted(asked.encoded), len(asked.texts), top or CANDIDATES
    copy = np.array([known.number.get(same_text(text), -1) for text in asked.texts])
    copies = np.column_stack([np.arange(count), copy])[copy >= 0]
    pairs = np.unique(np.r_[known.nearest(queries, max(CANDIDATES, top)), copies], axis=0)
    # Only the candidates are tokenised and scored, under numbers that follow the asked texts'.
    used, places = np.unique(pairs[:, 1], return_inverse=True)
    texts = [*asked.texts, *(known.texts[n] for n in used)]
    bodies = [*asked.bodies, *(known.bodies[n] for n in used)]
    of_texts = texts, bodies, stacked(queries, known.vectors[used]), asked.boilerplate
    score = PairScores(classifier, classifier.card.lists, known, templates, of_texts)
    pairs[:, 1] = count + places
    threshold = score.threshold(pairs, count) if threshold is None else threshold
    found = score.table(pairs)
    found["b"] = used[found.b - count]
    best = found[(found.probability >= threshold) | (found.b == copy[found.a])].copy()
    best.loc[best.b == copy[best.a], ["probability", "pair_probability"]] = 1
    of_b = pd.DataFrame({"b": known.identity}).reset_index(names="at_b").groupby("b").head(top)
    best = best.merge(of_b).sort_values(["probability", "at_b"], ascending=[False, True])
    best = best.groupby("a").head(top)
    rows = pd.DataFrame({"a": asked.identity}).reset_index(names="at_a").merge(best)
    return rows.assign(a=rows.pop("at_a"), b=rows.pop("at_b")), threshold


def _each_once(pairs: Indices) -> Indices:
    return np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)


def _deepened(listed: Catalogue, pairs: Indices, score: PairScores) -> Indices:
    """Add more candidates for each text that may match half of those that it has."""
    crowded, depth = np.arange(len(listed.texts)), CANDIDATES
    for deeper in _DEPTHS:
        likely = pairs[score.alone(pairs) >= LEAST_SCORE]
        matches = np.bincount(likely.ravel(), minlength=len(listed.texts))
        if not len(crowded := crowded[matches[crowded] >= depth / 2]):
            break
        depth = min(deeper, _MOST_PAIRS // len(crowded))
        numbers, nearest = listed.nearest(listed.vectors[crowded], depth + 1).T
        pairs = _each_once(np.r_[pairs, np.c_[crowded[numbers], nearest]])
    return pairs


def _with_parts_joined(
    classifier: Classifier, listed: Catalogue, group: Indices, score: PairScores, threshold: float
) -> Indices:
    """Join large groups that match. One part can fill its texts' candidates, and hide the rest."""
    while True:
        _, first, sizes = np.unique(group, return_index=True, return_counts=True)
        if len(chosen := first[sizes > _DEPTHS[0]]) < 2:
            return group
        few = classifier.catalogue([listed.texts[n] for n in chosen], listed, listed.boilerplate)
        links = _each_once(chosen[few.nearest(few.vectors, CANDIDATES + 1)])
        # Pairs across the parts were never scored, so third texts would all speak against them.
        before, group = group, cluster(group, links, partial(score, heeds_thirds=False), threshold)
        if (before == group).all():
            return group
