"""`lnrc match`: the duplicates within a list of texts, or each text's best matches in another."""

import logging
from typing import Any

import numpy as np
import pandas as pd

from lnrc.inference.candidates import nearest
from lnrc.inference.classifier import Classifier
from lnrc.inference.clusters import cluster
from lnrc.reading.lists import TextList
from lnrc.text.identity import text_identities
from lnrc.utils.arrays import Floats, Indices
from lnrc.utils.errors import InputError
from lnrc.utils.progress_bar import progress_bar

CANDIDATES, _MOST_MATCHES, _PAIRS_AT_ONCE = 10, 1000, 20_000
CAVEAT = (
    "The probabilities come from the model's training pairs, which are matches far more often than "
    "a list's candidates are. Check some rows, and give those to "
    "`lnrc threshold --target-precision`."
)

_log = logging.getLogger(__name__)


def match_lists(
    classifier: Classifier,
    texts: TextList,
    catalogue: TextList | None,
    top: int | None,
    threshold: float | None,
) -> pd.DataFrame:
    """Return a row for each pair that reaches the threshold, and is among a text's `top` best."""
    if top is not None and not 1 <= top <= _MOST_MATCHES:
        raise InputError(f"--top must lie from 1 to {_MOST_MATCHES:,}, and is {top}.")
    lowest = classifier.card.threshold if threshold is None else threshold
    if catalogue is None:
        return _duplicates(classifier, texts, top, lowest)
    return _best_matches(classifier, texts, catalogue, top or CANDIDATES, lowest)


class _Scores:
    """Scores pairs of some distinct texts by their numbers, each pair once."""

    def __init__(self, classifier: Classifier, texts: list[str]) -> None:
        self._classifier, self.tokens, self.embeddings = classifier.prepared_for(texts)
        self._texts, self._known = np.array(texts, object), dict[int, float]()

    def __call__(self, pairs: Indices) -> Floats:
        keys = np.sort(pairs, axis=1) @ [len(self._texts), 1]
        new = np.array([key for key in np.unique(keys).tolist() if key not in self._known], int)
        with progress_bar("Scoring", len(new)) as show:
            for start in range(0, len(new), _PAIRS_AT_ONCE):
                part = new[start : start + _PAIRS_AT_ONCE]
                first, second = (self._texts[n].tolist() for n in divmod(part, len(self._texts)))
                found = self._classifier.probabilities(first, second)
                self._known.update(zip(part.tolist(), found.tolist(), strict=True))
                show(start + len(part))
        return np.array([self._known[key] for key in keys.tolist()])


def _distinct(texts: list[str]) -> tuple[Indices, Indices]:
    """Return the first of each text's copies, and for every text the number of its first."""
    identity = text_identities(texts)
    return np.unique(identity, return_index=True)[1], identity


def _duplicates(
    classifier: Classifier, listed: TextList, top: int | None, threshold: float
) -> pd.DataFrame:
    first, identity = _distinct(listed.texts)
    score, every = _Scores(classifier, [listed.texts[n] for n in first]), slice(0, len(first))
    pairs = nearest(score.tokens, score.embeddings, every, every, max(CANDIDATES, top or 0) + 1)
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
    found = score(pairs)
    order = np.argsort(-found, kind="stable")[: int((found >= threshold).sum())]
    pairs, found = pairs[order], found[order]
    group = cluster(len(first), pairs, score, threshold)[identity]
    if top:
        rank = pd.Series(pairs.ravel()).groupby(pairs.ravel()).cumcount().to_numpy()
        kept = rank.reshape(-1, 2).min(axis=1) < top
        pairs, found = pairs[kept], found[kept]

    # A copy gets one row, beside its first, and not one beside every other copy.
    copies = np.flatnonzero(first[identity] != np.arange(len(identity)))
    pairs = np.concatenate([np.column_stack([first[identity[copies]], copies]), first[pairs]])
    table = _table(listed, listed, pairs, np.r_[np.ones(len(copies)), found])
    own, other = group[pairs].T
    table["group"] = pd.Series(own).where(own == other).rank(method="dense").astype("Int64")
    by = ["group", "probability", "row_a", "row_b"]
    return table.sort_values(by, ascending=[True, False, True, True], ignore_index=True)


def _best_matches(
    classifier: Classifier, asked: TextList, known: TextList, top: int, threshold: float
) -> pd.DataFrame:
    (first_a, identity_a), (first_b, identity_b) = _distinct(asked.texts), _distinct(known.texts)
    texts = [*(asked.texts[n] for n in first_a), *(known.texts[n] for n in first_b)]
    score, cut = _Scores(classifier, texts), len(first_a)
    sides = slice(0, cut), slice(cut, len(texts))
    pairs = nearest(score.tokens, score.embeddings, *sides, max(CANDIDATES, top))
    identity = text_identities(texts)
    found = np.where(identity[pairs[:, 0]] == identity[pairs[:, 1]], 1, score(pairs))
    scored = pd.DataFrame({"a": pairs[:, 0], "b": pairs[:, 1] - cut, "probability": found})
    of_b = pd.DataFrame({"b": identity_b}).reset_index(names="at_b").groupby("b").head(top)
    best = scored[found >= threshold].merge(of_b)
    best = best.sort_values(["probability", "at_b"], ascending=[False, True]).groupby("a").head(top)
    rows = pd.DataFrame({"a": identity_a}).reset_index(names="at_a").merge(best)
    if unmatched := len(asked.texts) - rows.at_a.nunique():
        _log.info("Texts with no match at %g, and so no row: %s.", threshold, f"{unmatched:,}")
    return _table(asked, known, rows[["at_a", "at_b"]].to_numpy(), rows.probability.to_numpy())


def _table(a: TextList, b: TextList, pairs: Indices, probabilities: Floats) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for name, values in (
        ("row", (a.rows, b.rows)),
        ("id", (a.ids, b.ids)),
        ("text", (a.texts, b.texts)),
    ):
        for side, own, at in zip("ab", values, pairs.T, strict=True):
            if own is not None:
                columns[f"{name}_{side}"] = np.array(own, int if name == "row" else object)[at]
    return pd.DataFrame(columns | {"probability": probabilities})
