"""Scoring the pairs of a list's texts by their numbers, each only once."""

import logging

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from lnrc.inference.candidates import Catalogue, Vectors, distances
from lnrc.inference.classifier import Classifier
from lnrc.inference.list_scoring import ListScoring
from lnrc.inference.third_texts import ThirdTexts
from lnrc.text.boilerplate import differ_in_boilerplate, without, without_signatures
from lnrc.text.runs import PHRASE
from lnrc.text.templates import Templates, are_unlike, difference, followed, frame_of
from lnrc.utils.arrays import Floats, Indices
from lnrc.utils.progress_bar import progress_bar

_PAIRS_AT_ONCE, _SURE_LOG_ODDS = 20_000, 6
_BARRED = (
    "Texts that fill one template differently do not match, such as %.200r and %.200r. "
    "If they should, train on such pairs, or give --keep-boilerplate."
)
_log = logging.getLogger(__name__)


class PairScores:
    """Scores pairs of some texts by their numbers, against the background of a catalogue.

    They are its own, unless `of_texts` gives others, with their bodies, vectors and boilerplate.
    """

    def __init__(
        self,
        classifier: Classifier,
        scoring: ListScoring,
        catalogue: Catalogue,
        templates: Templates,
        of_texts: tuple[list[str], list[str], Vectors, set[int]] | None = None,
    ) -> None:
        own = catalogue.texts, catalogue.bodies, catalogue.vectors, catalogue.boilerplate
        texts, bodies, vectors, boilerplate = of_texts or own
        self._classifier = classifier.for_script_of(bodies)
        self._of_bodies = self._classifier.prepared_for(bodies, vectors)
        self._texts, self._bodies = np.array(texts, object), np.array(bodies, object)
        self._messages = np.array([without(boilerplate, body, PHRASE) for body in bodies], object)
        self._unsigned = np.array(without_signatures(boilerplate, texts, bodies), object)
        self._templates = np.fromiter((followed(templates, body) for body in bodies), object)
        self._frames = np.array([*map(frame_of, self._templates, bodies)], object)
        self._vectors, self._scoring = vectors, scoring
        self._background = catalogue.background(vectors, scoring.match_distance, scoring.background)
        self._listed = len(catalogue.texts)
        self._thirds: ThirdTexts | None = None
        self._keys, self._known = np.empty(0, np.int64), np.empty((0, 3))

    def parts(self, pairs: Indices) -> tuple[Floats, Floats, Floats]:
        """Return a score's log-odds and relative distance, and the log-odds of the whole texts.

        The distance is infinite if a slot of one of the `templates` keeps the texts apart.
        """
        keys = np.sort(pairs, axis=1) @ [len(self._texts), 1]
        new = np.setdiff1d(keys, self._keys)
        with progress_bar("Scoring", len(new)) as show:
            for start in range(0, len(new), _PAIRS_AT_ONCE):
                part = new[start : start + _PAIRS_AT_ONCE]
                own = np.column_stack(divmod(part, len(self._texts)))
                at = self._keys.searchsorted(part)
                self._known = np.insert(self._known, at, self._measure(own), axis=0)
                self._keys = np.insert(self._keys, at, part)
                show(start + len(part))
        log_odds, relative, whole = self._known[self._keys.searchsorted(keys)].T
        return log_odds, relative, whole

    def _measure(self, pairs: Indices) -> Floats:
        texts, bodies, messages = self._texts[pairs], self._bodies[pairs], self._messages[pairs]
        log_odds = self._of_bodies.log_odds(*bodies.T)
        relative = distances(self._vectors, pairs) / self._background[pairs].mean(axis=1)
        whole, is_cut = log_odds.copy(), (texts != bodies).any(axis=1)
        if is_cut.any():
            whole[is_cut] = self._classifier.log_odds(*texts[is_cut].T)
        # Neither a phrase nor a slot's value, such as a town, must be all that makes a match.
        frames, with_phrases = self._frames[pairs], _both_cut(bodies, messages)
        unlike = [n for n in _both_cut(bodies, frames) if are_unlike(*frames[n])]
        for rows, rests in ((with_phrases, messages), (unlike, frames)):
            if rows:
                of_rests = self._classifier.log_odds(*rests[rows].T)
                log_odds[rows] = np.minimum(log_odds[rows], of_rests)
        # A model that was trained on letters has never seen one message twice.
        are_copies = is_cut & (bodies[:, 0] == bodies[:, 1])
        log_odds[are_copies] = _SURE_LOG_ODDS - self._scoring.shift
        # Unless they are signatures, two passages may be two products. Only the model can tell.
        doubted = np.flatnonzero(is_cut & (whole < self._scoring.match_log_odds))
        apart = [n for n in doubted if differ_in_boilerplate(self._unsigned[pairs[n]], bodies[n])]
        log_odds[apart], relative[apart] = np.minimum(log_odds, whole)[apart], 1
        kinds = np.array([*map(difference, self._templates[pairs].sum(axis=1), *bodies.T)], object)
        # Between a greeting and a closing, other words are a whole message and not a value.
        kinds[[n for n in with_phrases if kinds[n] == "word"]] = None
        barred = log_odds < [self._scoring.slot_bars[kind] if kind else -np.inf for kind in kinds]
        log_odds[barred], relative[barred] = -_SURE_LOG_ODDS, np.inf
        return np.asarray(np.c_[log_odds, relative, whole])

    def alone(self, pairs: Indices) -> Floats:
        """Return each pair's score, in which no third text has a say."""
        return self._scoring.scores(*self.parts(pairs)[:2])

    def heed(self, pairs: Indices) -> None:
        """From now on, let the third texts of these pairs have a say in each probability."""
        if self._scoring.share:
            self._thirds = ThirdTexts(pairs, self.alone(pairs), len(self._texts))

    def __call__(self, pairs: Indices, heeds_thirds: bool = True) -> Floats:
        """Return each pair's probability within the list."""
        scores = self.alone(pairs)
        if self._thirds and heeds_thirds:
            scores += self._thirds.support(pairs, scores)[0]
        log_odds, relative, whole = self.parts(pairs)
        return self._scoring.probabilities(
            scores, np.maximum(log_odds, whole), relative, self._listed
        )

    def table(self, pairs: Indices) -> pd.DataFrame:
        """Return `a`, `b`, `probability` and `pair_probability`, with the best pair first."""
        table = pd.DataFrame({"a": pairs[:, 0], "b": pairs[:, 1], "probability": self(pairs)})
        _, relative, whole = self.parts(pairs)
        table["pair_probability"] = expit(whole).round(6)
        if len(barred := pairs[np.isinf(relative)]):
            _log.info(_BARRED, *self._bodies[barred[0]])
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


def _both_cut(pairs: NDArray[np.object_], rests: NDArray[np.object_]) -> list[int]:
    return [*map(int, np.flatnonzero((pairs != rests).all(axis=1)))]
