"""How alike the two sentences of a pair look. Every feature is the same for (A, B) and (B, A).

Shapes: B pairs, L and M tokens of their two sentences, W words, C channels.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lnrc.corpus.corpus import Texts
from lnrc.text.sentences import length_class
from lnrc.text.tokens import HAN
from lnrc.utils.arrays import Floats, Indices

_CHUNK = 256
_TINY = 1e-9


class _Side(NamedTuple):
    """One sentence of each pair, padded. Padding and punctuation have no weight."""

    tokens_BL: NDArray[np.int32]
    real_BL: NDArray[np.bool_]
    idf_BL: Floats
    vectors_BLC: Floats


def unit_vectors(texts: Texts) -> Floats:
    """Scale each word's vector to length 1."""
    lengths = np.linalg.norm(texts.vectors, axis=1, keepdims=True)
    return np.asarray(texts.vectors / (lengths + _TINY))


def _pieces(word: str) -> list[str]:
    """Split a word into its characters if it is Chinese, and else into runs of three."""
    marked = f"<{word}>"
    return list(word) if HAN.search(word) else [marked[i : i + 3] for i in range(len(word))]


def incidence(texts: Texts, terms_of: Callable[[str], Iterable[int]], terms: int) -> csr_array:
    """Return a 0/1 matrix of sentences by terms. `terms_of` numbers the terms of a word."""
    columns = [list(terms_of(word)) for word in texts.words]
    flat = np.array([term for each in columns for term in each], np.int64)
    bounds = np.cumsum([0, *map(len, columns)])
    by_word = csr_array((np.ones(len(flat), np.float32), flat, bounds), (len(columns), terms))
    tokens, ones = texts.sentences.tokens, np.ones(len(texts.sentences.tokens), np.float32)
    words = csr_array((ones, tokens, texts.sentences.bounds), (len(texts.sentences), len(columns)))
    return (words @ by_word).sign().sorted_indices()


def similarities(texts: Texts, pairs: Indices, idf_W: Floats) -> Floats:
    """Return a row of 32 similarity features for each pair."""
    words = list(texts.words)
    is_word = np.array([bool(re.search(r"\w", word)) for word in words])
    is_number = np.array([bool(re.search(r"\d", word)) for word in words])
    units = unit_vectors(texts)

    def side(sentences: Indices) -> _Side:
        lengths = texts.sentences.lengths(sentences)[:, None]
        places: Indices = np.arange(int(lengths.max()))
        tokens = texts.sentences.tokens[texts.sentences.bounds[sentences, None] + places % lengths]
        real = (places < lengths) & is_word[tokens]
        return _Side(tokens, real, idf_W[tokens] * real, units[tokens])

    longest = texts.sentences.lengths(pairs).max(axis=1)
    order, chunks = np.argsort(longest, kind="stable"), []
    classes = length_class(longest[order])
    for doublings in np.unique(classes).tolist():
        own, size = pairs[order[classes == doublings]], max(1, _CHUNK // 4**doublings)
        chunks += np.split(own, range(size, len(own), size))
    by_word = np.concatenate([_compare(side(c[:, 0]), side(c[:, 1]), is_number) for c in chunks])
    return np.column_stack([by_word[np.argsort(order)], _compare_pieces(texts, pairs)])


def _compare(a: _Side, b: _Side, is_number: NDArray[np.bool_]) -> Floats:
    both_BLM = a.real_BL[:, :, None] & b.real_BL[:, None]
    same_BLM = (a.tokens_BL[:, :, None] == b.tokens_BL[:, None]) & both_BLM
    alike_BLM = (a.vectors_BLC @ b.vectors_BLC.mT) * both_BLM
    own_a, mean_a, rest_a = _against_other(a, same_BLM, alike_BLM, is_number)
    own_b, mean_b, rest_b = _against_other(b, same_BLM.mT, alike_BLM.mT, is_number)
    rows = np.arange(len(same_BLM))
    ends = [(each.real_BL * np.arange(each.real_BL.shape[1])).argmax(axis=1) for each in (a, b)]
    shared = [
        same_BLM[rows, a.real_BL.argmax(axis=1), b.real_BL.argmax(axis=1)],
        same_BLM[rows, *ends],
        _cosine(mean_a, mean_b),
        _cosine(rest_a, rest_b),
    ]
    return np.column_stack([np.minimum(own_a, own_b), np.maximum(own_a, own_b), *shared])


def _against_other(
    side: _Side, same_BLM: NDArray[np.bool_], alike_BLM: Floats, is_number: NDArray[np.bool_]
) -> tuple[Floats, Floats, Floats]:
    """Return one sentence's features, its mean vector, and that of its unmatched words."""
    matched, idf = same_BLM.any(axis=2), side.idf_BL
    unmatched, count = side.real_BL & ~matched, side.real_BL.sum(axis=1)
    missed = idf * (1 - alike_BLM.max(axis=2).clip(0, 1))
    bigrams = (same_BLM[:, 1:, 1:] & same_BLM[:, :-1, :-1]).any(axis=2).sum(axis=1)
    features = [
        np.log1p(count),
        matched.sum(axis=1) / np.maximum(count, 1),
        bigrams / np.maximum(count - 1, 1),
        np.log1p(unmatched.sum(axis=1)),
        (unmatched & is_number[side.tokens_BL]).any(axis=1),
        (idf * matched).sum(axis=1) / (idf.sum(axis=1) + _TINY),
        (idf * matched).max(axis=1),
        (idf * unmatched).max(axis=1),
        np.log1p((idf * matched).sum(axis=1)),
        idf.sum(axis=1) / np.maximum(count, 1),
        missed.sum(axis=1) / (idf.sum(axis=1) + _TINY),
        missed.max(axis=1),
        np.log1p(missed.sum(axis=1)),
    ]
    means = np.stack([idf, idf * unmatched], axis=1).astype(np.float32) @ side.vectors_BLC
    return np.column_stack(features), means[:, 0], means[:, 1]


def _compare_pieces(texts: Texts, pairs: Indices) -> Floats:
    every = dict.fromkeys(piece for word in texts.words for piece in _pieces(word))
    number = {piece: index for index, piece in enumerate(every)}
    marks = incidence(texts, lambda word: map(number.__getitem__, _pieces(word)), len(number) + 1)
    first, second = marks[pairs[:, 0]], marks[pairs[:, 1]]
    both, sizes = (first * second).sum(axis=1), np.stack([first.sum(axis=1), second.sum(axis=1)])
    return np.column_stack([both / np.maximum(each, 1) for each in np.sort(sizes, axis=0)])


def _cosine(a_BC: Floats, b_BC: Floats) -> Floats:
    norms = np.linalg.norm(a_BC, axis=1) * np.linalg.norm(b_BC, axis=1)
    return np.asarray((a_BC * b_BC).sum(axis=1) / (norms + _TINY))
