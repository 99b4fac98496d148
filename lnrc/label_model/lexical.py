"""The lexical model: a logistic regression that treats (A, B) as it does (B, A).

It reads a pair's similarities, which terms the sentences share and which they do not, and their
topic. A *term* is a word or a Chinese character. The topic is the sum of the weighted word vectors.
With a pretrained encoder, that one's score of the pair is a term too.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.sparse.linalg import LinearOperator

from lnrc.corpus.corpus import Texts
from lnrc.encoders.encoder import Encoder
from lnrc.label_model.external_scores import Curve
from lnrc.label_model.similarities import incidence, similarities, unit_vectors
from lnrc.text.tokens import HAN
from lnrc.utils.arrays import Arrays, Floats, Indices

# The prior's spread for every weight but the bias. Features are scaled so that one value suits all.
_SPREAD, _BIAS_SPREAD = 0.3, 3.0
_LIMIT = 4


@dataclass(frozen=True, eq=False)
class LexicalModel:
    """The regression's vocabulary, the mean and spread of each similarity, and its weights."""

    terms: list[str]
    idf: Floats
    """One value for each term, and a last for any other."""
    centre: Floats
    scale: Floats
    weights: Floats
    encoder: Encoder | None = None
    curve: Curve | None = None
    """What the encoder's score adds to the log-odds, or with no encoder, the TF-IDF cosine."""

    @classmethod
    def prepare(cls, texts: Texts, pairs: Indices) -> tuple[Self, LinearOperator]:
        """Take terms and scales from the training pairs. Also returns their design matrix."""
        every = _all_terms(texts)
        sentences = np.unique(pairs)
        counts = _marks(texts, _numbered(every))[sentences].sum(axis=0)
        kept = np.flatnonzero(counts >= 2)
        idf = np.log((len(sentences) + 1) / (np.append(counts[kept], 1) + 1))
        model = cls([every[index] for index in kept], idf, np.empty(0), np.empty(0), np.empty(0))
        alike = similarities(texts, pairs, model._idf_of_words(texts))
        model = replace(model, centre=alike.mean(axis=0), scale=alike.std(axis=0) + 1e-3)
        return model, model._design(texts, pairs, alike)

    def log_odds(self, texts: Texts, pairs: Indices) -> Floats:
        """Score pairs. The texts may number their words in any way."""
        alike = similarities(texts, pairs, self._idf_of_words(texts))
        log_odds = np.asarray(self._design(texts, pairs, alike) @ self.weights)
        return (
            log_odds + self.curve.log_odds(self.closeness(texts, pairs)) if self.curve else log_odds
        )

    def closeness(self, texts: Texts, pairs: Indices) -> Floats:
        """Return the encoder's score of each pair, or else the cosine of its TF-IDF vectors."""
        if self.encoder:
            return self.encoder.scores(texts, pairs)
        vectors = _tf_idf(texts, self._idf_of_words(texts))
        return np.asarray((vectors[pairs[:, 0]] * vectors[pairs[:, 1]]).sum(axis=1))

    def numbers(self) -> Arrays:
        """Return all of the model but its terms and its encoder."""
        arrays = {name: getattr(self, name) for name in ("idf", "centre", "scale", "weights")}
        return arrays | ({"curve": np.array(self.curve)} if self.curve else {})

    @classmethod
    def from_numbers(cls, terms: list[str], numbers: Arrays, encoder: Encoder | None) -> Self:
        """Put together what `numbers` took apart."""
        rest = dict(numbers)
        curve = Curve(*rest.pop("curve").tolist()) if "curve" in rest else None
        return cls(terms, **rest, encoder=encoder, curve=curve)

    def to_arrays(self, texts: Texts) -> Arrays:
        """Return the model as arrays with no text: terms are numbered by their place in `texts`."""
        number = _numbered(_all_terms(texts))
        return self.numbers() | {"terms": np.array([number[term] for term in self.terms], np.int64)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, texts: Texts, encoder: Encoder | None = None) -> Self:
        """Read what `to_arrays` returned for the same texts."""
        every, rest = _all_terms(texts), dict(arrays)
        return cls.from_numbers([every[index] for index in rest.pop("terms")], rest, encoder)

    @cached_property
    def _index(self) -> dict[str, int]:
        return _numbered(self.terms)

    def _idf_of_words(self, texts: Texts) -> Floats:
        return self.idf[[self._index.get(word, -1) for word in texts.words]]

    def _design(self, texts: Texts, pairs: Indices, alike: Floats) -> LinearOperator:
        """Return the design matrix. The topic's columns stay as two factors, to save memory."""
        standard = ((alike - self.centre) / self.scale).clip(-_LIMIT, _LIMIT)
        bias = np.full(len(pairs), _BIAS_SPREAD / _SPREAD)
        dense = np.column_stack([bias, standard, standard.clip(min=0)])
        marks = _marks(texts, self._index)
        first, second = marks[pairs[:, 0]], marks[pairs[:, 1]]
        terms = hstack([first * second, abs(first - second)], "csr", float)
        weighted, vectors = _tf_idf(texts, self._idf_of_words(texts)), unit_vectors(texts)
        words = weighted[pairs[:, 0]] + weighted[pairs[:, 1]]
        cuts = np.cumsum([dense.shape[1], terms.shape[1], vectors.shape[1]])

        def forward(weights: Floats) -> Floats:
            on_dense, on_terms, on_topic = np.split(_SPREAD * weights, cuts[:-1])
            topic = words @ (vectors @ on_topic.astype(np.float32))
            return np.asarray(dense @ on_dense + terms @ on_terms + topic)

        def backward(slopes: Floats) -> Floats:
            topic = (slopes @ words).astype(np.float32) @ vectors
            return np.asarray(_SPREAD * np.concatenate([slopes @ dense, slopes @ terms, topic]))

        return LinearOperator((len(pairs), cuts[-1]), forward, backward, dtype=float)


def _all_terms(texts: Texts) -> list[str]:
    return list(dict.fromkeys(term for word in texts.words for term in _terms_of(word)))


def _terms_of(word: str) -> list[str]:
    return [word, *word] if HAN.search(word) else [word]


def _numbered(terms: list[str]) -> dict[str, int]:
    return {term: index for index, term in enumerate(terms)}


def _marks(texts: Texts, number: dict[str, int]) -> csr_array:
    return incidence(texts, lambda w: (number[t] for t in _terms_of(w) if t in number), len(number))


def _tf_idf(texts: Texts, idf: Floats) -> csr_array:
    """Return each sentence's TF-IDF vector, of length 1."""
    tokens, bounds = texts.sentences.tokens, texts.sentences.bounds
    weighted = csr_array((idf[tokens], tokens, bounds), (len(texts.sentences), len(idf)), copy=True)
    weighted.sum_duplicates()
    return (weighted / (np.sqrt(weighted.power(2).sum(axis=1))[:, None] + 1e-9)).tocsr()
