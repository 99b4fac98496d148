"""Each text's nearest neighbours, by an encoder's embeddings or by TF-IDF, for a model to score."""

import re
from typing import Any

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

from lnrc.encoders.encoder import Embeddings
from lnrc.text.tokens import HAN
from lnrc.utils.arrays import Indices
from lnrc.utils.progress_bar import progress_bar

_AT_ONCE = 1000
# A word costs time by the square of its texts, and so common a one says little.
_MOST_TEXTS_OF_A_WORD = 20_000


def nearest(
    tokens: list[list[str]], embeddings: Embeddings | None, queries: slice, among: slice, count: int
) -> Indices:
    """Pair each of the `queries` with its `count` nearest `among` the texts, by their numbers."""
    vectors: Any = _tf_idf(tokens) if embeddings is None else torch.from_numpy(embeddings)
    asked, known, found = vectors[queries], vectors[among], [np.empty((0, 2), np.int64)]
    known = known.T.tocsr() if embeddings is None else known
    with progress_bar("Finding candidates", asked.shape[0]) as show:
        for start in range(0, asked.shape[0], _AT_ONCE):
            part = asked[start : start + _AT_ONCE]
            pairs = (_by_words if embeddings is None else _by_embeddings)(part, known, count)
            found.append(pairs + np.array([queries.start + start, among.start]))
            show(start + part.shape[0])
    return np.concatenate(found)


def _tf_idf(tokens: list[list[str]]) -> Any:
    def terms(words: list[str]) -> list[str]:
        kept = [word for word in words if re.search(r"\w", word)] or words or [""]
        return [term for word in kept for term in ({word, *word} if HAN.search(word) else [word])]

    vectors = TfidfVectorizer(analyzer=terms, sublinear_tf=True, dtype=np.float32).fit_transform(
        tokens
    )
    return vectors[:, np.flatnonzero(vectors.getnnz(axis=0) <= _MOST_TEXTS_OF_A_WORD)]


def _by_words(queries: Any, by_term: Any, count: int) -> Indices:
    found = sp_matmul_topn(queries, by_term, top_n=count)
    return np.column_stack(found.nonzero()).astype(np.int64)


def _by_embeddings(queries: torch.Tensor, known: torch.Tensor, count: int) -> Indices:
    from sentence_transformers.util import dot_score, semantic_search

    hits = semantic_search(
        queries, known, len(queries), 50_000, top_k=count, score_function=dot_score
    )
    return np.array([(n, hit["corpus_id"]) for n, own in enumerate(hits) for hit in own], np.int64)
