"""Scoring the pairs of a list's texts by their numbers, each only once."""

import numpy as np
import pandas as pd
from scipy.special import expit

from lnrc.inference.candidates import Catalogue, Vectors, distances
from lnrc.inference.classifier import Classifier
from lnrc.inference.list_scoring import ListScoring
from lnrc.inference.third_texts import ThirdTexts
from lnrc.utils.arrays import Floats, Indices
from lnrc.utils.progress_bar import progress_bar

_PAIRS_AT_ONCE = 20_000


class PairScores:
    """Scores pairs of some texts by their numbers, against the background of a catalogue.

    They are its own, unless `of_texts` gives others with their vectors.
    """

    def __init__(
        self,
        classifier: Classifier,
        scoring: ListScoring,
        catalogue: Catalogue,
        of_texts: tuple[list[str], Vectors] | None = None,
    ) -> None:
        texts, vectors = of_texts or (catalogue.bodies, catalogue.vectors)
        self._classifier, self._scoring = classifier.prepared_for(texts, vectors), scoring
        self._texts, self._vectors = np.array(texts, object), vectors
        self._background = catalogue.background(vectors, scoring.match_distance, scoring.background)
        self._listed = len(catalogue.texts)
        self._thirds: ThirdTexts | None = None
        self._keys, self._known = np.empty(0, np.int64), np.empty((0, 2))

    def parts(self, pairs: Indices) -> tuple[Floats, Floats]:
        """Return the model's log-odds and the relative distances."""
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

    def alone(self, pairs: Indices) -> Floats:
        """Return each pair's score, in which no third text has a say."""
        return self._scoring.scores(*self.parts(pairs))

    def heed(self, pairs: Indices) -> None:
        """From now on, let the third texts of these pairs have a say in each probability."""
        if self._scoring.share:
            self._thirds = ThirdTexts(pairs, self.alone(pairs), len(self._texts))

    def __call__(self, pairs: Indices, heeds_thirds: bool = True) -> Floats:
        """Return each pair's probability within the list."""
        scores = self.alone(pairs)
        if self._thirds and heeds_thirds:
            scores += self._thirds.support(pairs, scores)[0]
        return self._scoring.probabilities(scores, self.parts(pairs)[0], self._listed)

    def table(self, pairs: Indices) -> pd.DataFrame:
        """Return `a`, `b`, `probability` and `pair_probability`, with the best pair first."""
        table = pd.DataFrame({"a": pairs[:, 0], "b": pairs[:, 1], "probability": self(pairs)})
        table["pair_probability"] = expit(self.parts(pairs)[0]).round(6)
        return table.sort_values("probability", ascending=False, kind="stable")

    def threshold(self, candidates: Indices, asked: int) -> float:
        """Return the model's threshold for lists, or choose one from `asked` texts' candidates."""
        if self._scoring.threshold or not self._scoring.share:
            return self._scoring.threshold or self._classifier.card.threshold
        scores = self.alone(candidates)
        if not self._thirds:
            return self._scoring.threshold_for(scores, asked, catalogue=self._listed)
        support, weights = self._thirds.support(candidates, scores)
        return self._scoring.threshold_for(scores + support, asked, weights)
