"""A list's texts as vectors, among which any text's nearest neighbours are found.

The vectors are an encoder's embeddings, or else the TF-IDF of each text's runs of three characters.
"""

import re
import zlib
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn

from lnrc.text.boilerplate import body_of, find_boilerplate
from lnrc.text.identity import same_text
from lnrc.text.templates import Templates, find_templates
from lnrc.text.tokens import CHARACTER
from lnrc.utils.arrays import Arrays, Floats, Indices
from lnrc.utils.progress_bar import progress_bar

Vectors = Any
"""A row for each text, in an array or a sparse matrix."""
SAMPLE = 4000
"""At most this many of a list's texts stand for it as the background of a text."""
_BACKGROUND_RANK, _CELLS_AT_ONCE, _PRODUCTS_OF_A_SEARCH = 50, 10**7, 50_000
# In the rarity of a run of characters, the training texts weigh as a list of this many would. So a
# phrase such as "the difference between" counts little even in a short list.
_TRAINING_TEXTS, _LARGE_GROUP = 20_000, 50
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~\u2010-\u2027\u3001-\u3003\uff01-\uff0f\uff1a-\uff1f]")


class Catalogue:
    """Holds each distinct text of a list once. What an `earlier` one has is not encoded again.

    `identity` numbers each listed text by its place in `texts`, and `first` leads back from there.
    `usual` has the `trigram_shares` of the training texts, if a model knows them. `bodies` has
    the texts as they are encoded and scored. If it `omits` anything, that is their greetings and
    sign-offs and the `boilerplate`, by default the list's own.
    """

    def __init__(
        self,
        listed: list[str],
        encode: Callable[[list[str]], Vectors],
        earlier: "Catalogue | None" = None,
        usual: Arrays | None = None,
        boilerplate: set[int] | None = None,
        omits: bool = True,
    ) -> None:
        self.listed, self.number, self._usual = listed, dict[str, int](), usual
        forms = map(same_text, listed)
        self.identity = np.array([self.number.setdefault(form, len(self.number)) for form in forms])
        self.first = np.unique(self.identity, return_index=True)[1]
        self.texts: list[str] = [listed[n] for n in self.first]
        self.boilerplate, self.bodies = set[int](), self.texts
        if omits:
            self.boilerplate = find_boilerplate(self.texts) if boilerplate is None else boilerplate
            self.bodies = [body_of(self.boilerplate, text) for text in self.texts]
        before = earlier.bodies if earlier else []
        row = {text: n for n, text in enumerate(before)}
        new = [text for text in self.bodies if text not in row]
        self.encoded: Vectors = encode(new) if new else None
        if earlier:
            row |= {text: n for n, text in enumerate(new, len(before))}
            both = stacked(earlier.encoded, self.encoded) if new else earlier.encoded
            self.encoded = both[[row[text] for text in self.bodies]]
        self.vectors = self.weighted(self.encoded)

    def weighted(self, encoded: Vectors) -> Vectors:
        """Weigh runs of characters by their rarity. Embeddings stay as they are."""
        if not sparse.issparse(encoded):
            return encoded
        weights = encoded.data * self._idf[encoded.indices]
        return normalize(
            sparse.csr_matrix((weights, encoded.indices, encoded.indptr), encoded.shape)
        )

    def nearest(self, queries: Vectors, count: int) -> Indices:
        """Pair the number of each query with those of its `count` nearest texts."""
        found, count = [np.empty((0, 2), np.int64)], min(count, len(self.texts))
        step = 1000 if sparse.issparse(queries) else 1 + _CELLS_AT_ONCE // len(self.texts)
        with progress_bar("Finding candidates", queries.shape[0]) as show:
            for start in range(0, queries.shape[0], step):
                if sparse.issparse(part := queries[start : start + step]):
                    rows, columns = sp_matmul_topn(part, self._by_term, top_n=count).nonzero()
                else:
                    columns = np.argpartition(part @ self.vectors.T, -count)[:, -count:].ravel()
                    rows = np.arange(len(part)).repeat(count)
                found.append(np.column_stack([start + rows, columns]))
                show(start + part.shape[0])
        return np.concatenate(found)

    def background(self, queries: Vectors, closest: float, otherwise: float) -> Floats:
        """Return each query's cosine distance to about its 50th nearest text, or else `otherwise`.

        Texts within the distance `closest` may be its duplicates, so they do not count.
        """
        rank = max(5, _BACKGROUND_RANK * self._sample.shape[1] // len(self.texts))
        found, step = np.full(queries.shape[0], np.inf), _CELLS_AT_ONCE // SAMPLE
        for start in range(0, len(found) if len(self.texts) >= rank else 0, step):
            cosines = queries[start : start + step] @ self._sample
            distances = 1 - (cosines.toarray() if sparse.issparse(cosines) else cosines)
            distances[distances <= closest] = np.inf
            found[start : start + step] = np.partition(distances, rank - 1)[:, rank - 1]
        return np.where(np.isinf(found), otherwise, found)

    @cached_property
    def templates(self) -> Templates:
        """The sentences that many of the texts fill in differently."""
        return find_templates(self.bodies)

    @cached_property
    def _counts(self) -> Indices:
        return np.asarray(self.encoded.getnnz(axis=0))

    @cached_property
    def _idf(self) -> Floats:
        counts, texts = self._counts + np.float32(1), len(self.texts)
        if self._usual:
            # What much of the list has is common too, though the training texts never had it.
            counts += _TRAINING_TEXTS / 2 * (2 * counts / (texts + _LARGE_GROUP)) ** 2.5
            counts[self._usual["terms"]] += _TRAINING_TEXTS * self._usual["shares"]
            texts += _TRAINING_TEXTS
        return np.log1p(texts / counts, dtype="f4")

    @cached_property
    def _by_term(self) -> Vectors:
        """The vectors by term, less the commonest terms: each costs its texts' number squared."""
        counts = np.sort(self._counts[self._counts > 0]).astype(float)
        affordable = counts[np.cumsum(counts**2) <= _PRODUCTS_OF_A_SEARCH * len(self.texts)]
        by_term = self.vectors.T.tocsr()
        by_term.data[np.repeat(self._counts > affordable.max(initial=0), self._counts)] = 0
        by_term.eliminate_zeros()
        return by_term

    @cached_property
    def _sample(self) -> Vectors:
        """Some vectors as columns. They are drawn by their texts, so the order plays no part."""
        drawn = self.vectors[np.argsort([zlib.crc32(t.encode()) for t in self.texts])[:SAMPLE]].T
        return drawn.tocsr() if sparse.issparse(drawn) else drawn


def trigrams(texts: list[str]) -> Vectors:
    """Mark each text's runs of three characters: 2 within a word, and 1 across two words.

    Each Chinese character is a word.
    """

    def spaced(text: str) -> str:
        words = CHARACTER.sub(r" \g<0> ", _PUNCTUATION.sub(" ", text)).lower().split()
        return f" {' '.join(words) or text} "

    settings = {"binary": True, "norm": None, "alternate_sign": False, "dtype": np.float32}
    anywhere, within = (
        HashingVectorizer(analyzer=each, ngram_range=(3, 3), preprocessor=spaced, **settings)
        for each in ("char", "char_wb")
    )
    return anywhere.transform(texts) + within.transform(texts)


def trigram_shares(texts: list[str]) -> Arrays:
    """List the runs of characters that some texts have, and the share of texts that have each."""
    terms, counts = np.unique(trigrams(texts).indices, return_counts=True)
    return {"terms": terms, "shares": (counts / len(texts)).astype("f4")}


def stacked(*parts: Vectors) -> Vectors:
    """Join the rows of several arrays, or of several sparse matrices."""
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def distances(vectors: Vectors, pairs: Indices) -> Floats:
    """Return 1 less the cosine of each pair of rows."""
    first, second = vectors[pairs[:, 0]], vectors[pairs[:, 1]]
    products = first.multiply(second) if sparse.issparse(first) else first * second
    return np.asarray(1 - products.sum(axis=1), float).ravel()
