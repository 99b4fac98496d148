"""The duplicates within a list of texts, or each text's best matches in another, by number."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit

from lnrc.inference.candidates import Catalogue, Vectors, distances, stacked
from lnrc.inference.classifier import Classifier
from lnrc.inference.clusters import cluster
from lnrc.inference.list_scoring import ListScoring
from lnrc.text.identity import same_text
from lnrc.utils.arrays import Floats, Indices
from lnrc.utils.progress_bar import progress_bar

CANDIDATES, _PAIRS_AT_ONCE = 10, 20_000
# A group of up to this many texts gets a row for each matching pair, and not only for candidates.
_FULLY_LISTED = 100


class PairScores:
    """Scores pairs of some texts by their numbers, against the background of a catalogue."""

    def __init__(
        self,
        classifier: Classifier,
        scoring: ListScoring,
        catalogue: Catalogue,
        texts: list[str],
        vectors: Vectors,
    ) -> None:
        self._classifier, self._scoring = classifier.prepared_for(texts, vectors), scoring
        self._texts, self._vectors = np.array(texts, object), vectors
        self._background = catalogue.background(vectors, scoring.match_distance, scoring.background)
        self._keys, self._known = np.empty(0, np.int64), np.empty((0, 2))

    def parts(self, pairs: Indices) -> tuple[Floats, Floats]:
        """Return the model's log-odds and the relative distances. Each pair is scored only once."""
        keys = np.sort(pairs, axis=1) @ [len(self._texts), 1]
        new = np.setdiff1d(keys, self._keys)
        with progress_bar("Scoring", len(new)) as show:
            for start in range(0, len(new), _PAIRS_AT_ONCE):
                part = new[start : start + _PAIRS_AT_ONCE]
                own = np.column_stack(divmod(part, len(self._texts)))
                at = self._keys.searchsorted(part)
                log_odds = self._classifier.log_odds(*self._texts[own.T])
                relative = distances(self._vectors, own) / self._background[own].mean(axis=1)
                self._known = np.insert(self._known, at, np.c_[log_odds, relative], axis=0)
                self._keys = np.insert(self._keys, at, part)
                show(start + len(part))
        log_odds, relative = self._known[self._keys.searchsorted(keys)].T
        return log_odds, relative

    def __call__(self, pairs: Indices) -> Floats:
        """Return each pair's probability within the list."""
        scores = self._scoring.scores(*self.parts(pairs))
        return np.asarray(expit(scores - self._scoring.cut)).round(6)

    def table(self, pairs: Indices) -> pd.DataFrame:
        """Return `a`, `b`, `probability` and `pair_probability`, with the best pair first."""
        table = pd.DataFrame({"a": pairs[:, 0], "b": pairs[:, 1], "probability": self(pairs)})
        table["pair_probability"] = expit(self.parts(pairs)[0]).round(6)
        return table.sort_values("probability", ascending=False, kind="stable")

    def threshold(self, candidates: Indices, asked: int) -> float:
        """Return the model's threshold for lists, or choose one from `asked` texts' candidates."""
        if self._scoring.threshold or not self._scoring.share:
            return self._scoring.threshold or self._classifier.card.threshold
        return self._scoring.threshold_for(self._scoring.scores(*self.parts(candidates)), asked)


def duplicates(
    classifier: Classifier, listed: Catalogue, top: int | None, threshold: float | None
) -> tuple[pd.DataFrame, Indices, float]:
    """Return the matching pairs of a list, the group of each of its texts, and the threshold."""
    score = PairScores(classifier, classifier.card.lists, listed, listed.texts, listed.vectors)
    pairs = _each_once(listed.nearest(listed.vectors, max(CANDIDATES, top or 0) + 1))
    threshold = score.threshold(pairs, len(listed.texts)) if threshold is None else threshold
    group, links = np.arange(len(listed.texts)), pairs
    while len(links):
        before, group = group, cluster(group, links, score, threshold)
        # A part of a large group can fill its texts' candidates, and hide the other parts.
        links = _between_large(classifier, listed, group) if (before != group).any() else pairs[:0]
        pairs = np.concatenate([pairs, links])
    members = pd.Series(group).groupby(group).indices.values()
    within = [pair for own in members if len(own) <= _FULLY_LISTED for pair in combinations(own, 2)]
    pairs = _each_once(np.concatenate([pairs, np.array(within, int).reshape(-1, 2)]))
    found = score.table(pairs[score(pairs) >= threshold])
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
    vectors = stacked(queries, known.vectors[used])
    score = PairScores(classifier, classifier.card.lists, known, texts, vectors)
    pairs[:, 1] = count + places
    threshold = score.threshold(pairs, count) if threshold is None else threshold
    found = score.table(pairs)
    found["b"] = used[found.b - count]
    found.loc[found.b == copy[found.a], ["probability", "pair_probability"]] = 1
    of_b = pd.DataFrame({"b": known.identity}).reset_index(names="at_b").groupby("b").head(top)
    best = found[found.probability >= threshold].merge(of_b)
    best = best.sort_values(["probability", "at_b"], ascending=[False, True]).groupby("a").head(top)
    rows = pd.DataFrame({"a": asked.identity}).reset_index(names="at_a").merge(best)
    return rows.assign(a=rows.pop("at_a"), b=rows.pop("at_b")), threshold


def _each_once(pairs: Indices) -> Indices:
    return np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)


def _between_large(classifier: Classifier, listed: Catalogue, group: Indices) -> Indices:
    """Pair a text of each large group with one of each of its nearest large groups."""
    _, first, sizes = np.unique(group, return_index=True, return_counts=True)
    if len(chosen := first[sizes > CANDIDATES / 2]) < 2:
        return np.empty((0, 2), int)
    few = Catalogue([listed.texts[n] for n in chosen], classifier.vectors, listed)
    return _each_once(chosen[few.nearest(few.vectors, CANDIDATES + 1)])
