"""From two texts to the probability that they match."""

import logging
import sys
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lnrc.corpus.corpus import Texts
from lnrc.encoders.encoder import Encoder
from lnrc.inference.candidates import Catalogue, Vectors, distances, trigrams
from lnrc.inference.model_folder import SavedModel
from lnrc.text.cleaning import clean
from lnrc.text.identity import composed
from lnrc.text.sentences import Sentences, Strings
from lnrc.text.tokens import detect_language, tokenise_all
from lnrc.text.vectors import seeded_vectors
from lnrc.utils.arrays import Floats

_log = logging.getLogger(__name__)


class Classifier:
    """Scores pairs of texts with a saved model. Several threads may share one."""

    def __init__(self, saved: SavedModel, device: str) -> None:
        self.card, self._saved, self._network = saved.card, saved, None
        self._row = {word: row for row, word in enumerate(saved.words)}
        self._tokens, self._language = dict[str, list[str]](), saved.card.language
        model = saved.model if saved.card.blend.network else None
        self._encoder = saved.lexical.encoder if saved.lexical else None
        self._siamese: Encoder | None = None
        if model or self._encoder or device not in ("auto", "cpu"):
            from lnrc.inference.network import SavedNetwork
            from lnrc.models.siamese import Siamese
            from lnrc.training.hardware import choose_device

            device = choose_device(device).type
            if isinstance(model, Siamese):
                self._siamese = replace(model.encoder, device=device, caches=False)
                self._head = model.head(saved.weights)
            elif model:
                self._network = SavedNetwork(model, saved.weights, device)
        self._encoder = self._encoder and replace(self._encoder, device=device)
        encoders = filter(None, (self._siamese, self._encoder))
        self._searching = next((each for each in encoders if each.has_embeddings), None)

    def catalogue(
        self,
        texts: list[str],
        earlier: Catalogue | None = None,
        boilerplate: set[int] | None = None,
        caches: bool = True,
        omits: bool | None = None,
    ) -> Catalogue:
        """Encode texts for a search: by the model's own encoder, a pretrained one, or spelling."""
        encode = replace(self._searching, caches=caches).embeddings if self._searching else trigrams
        omits = self.card.lists.omits_boilerplate if omits is None else omits
        known = self._saved.trigrams, boilerplate, omits
        return Catalogue(texts, lambda new: encode(self._spelt(new)), earlier, *known)

    def for_script_of(self, texts: list[str]) -> Self:
        """Return a classifier that splits texts without spaces, even if it learnt English."""
        twin = copy(self)
        if self._language == "en" and self.card.lists.share and detect_language(texts) != "en":
            twin._language = "characters"
        return twin

    def prepared_for(self, texts: list[str], vectors: Vectors) -> Self:
        """Return a classifier that knows the tokens and vectors of texts, for many pairs."""
        twin, texts = copy(self), self._spelt(texts)
        twin._tokens = dict(zip(texts, twin._tokenised(texts), strict=True))
        if self._searching:
            remembered = dict(zip(texts, vectors, strict=True))
            twin._embed_with(replace(self._searching, remembered=remembered))
        return twin

    def caching(self) -> Self:
        """Return a classifier that keeps the embeddings of what it scores in the user's cache."""
        twin = copy(self)
        if self._searching:
            twin._embed_with(replace(self._searching, caches=True))
        return twin

    def _embed_with(self, encoder: Encoder) -> None:
        other = self._encoder and replace(self._encoder, caches=True)
        self._encoder = other if self._siamese else encoder
        self._siamese = self._siamese and encoder

    def probabilities(self, first: Sequence[str], second: Sequence[str]) -> Floats:
        """Score each pair. Swapping its sides changes nothing."""
        return self.card.probabilities(self.parts(first, second), has_blank(first, second))

    def log_odds(self, first: Sequence[str], second: Sequence[str]) -> Floats:
        """Return the log-odds of each pair, in which no text is blank."""
        return self.card.blend.log_odds(*self.parts(first, second))

    def parts(self, first: Sequence[str], second: Sequence[str]) -> tuple[Floats, Floats]:
        """Return the network's log-odds and the lexical model's. An absent one gives zeros."""
        first, second = self._spelt(first), self._spelt(second)
        number = {text: index for index, text in enumerate(sorted({*first, *second}))}
        sides = np.array([[number[text] for text in side] for side in (first, second)])
        pairs, position = np.unique(np.sort(sides.T, axis=1), axis=0, return_inverse=True)
        network: Floats = np.zeros(len(pairs))
        texts, lexical = self._texts([*number]), network
        if self._siamese:
            network = self._head(1 - distances(self._siamese.embeddings([*number]), pairs))
        elif self._network:
            network = self._network.log_odds(texts, pairs)
        if self._saved.lexical:
            lexical = replace(self._saved.lexical, encoder=self._encoder).log_odds(texts, pairs)
        return network[position.ravel()], lexical[position.ravel()]

    def _spelt(self, texts: Sequence[str]) -> list[str]:
        return [*map(composed, texts)] if self.card.composes else [*texts]

    def _tokenised(self, texts: list[str]) -> list[list[str]]:
        card = self.card
        found = tokenise_all([*map(clean, texts)] if card.clean_text else texts, self._language)
        tokens = [[*map(sys.intern, each)] for each in found]
        if cut := sum(len(each) > card.max_tokens for each in tokens):
            _log.warning("Texts cut at the model's %d tokens: %d.", card.max_tokens, cut)
        return [each[: card.max_tokens] for each in tokens]

    def _texts(self, raw: list[str]) -> Texts:
        tokens = [self._tokens[text] for text in raw] if self._tokens else self._tokenised(raw)
        (sentences, words), card = Sentences.number(tokens), self.card
        rows = np.array([self._row.get(word, -1) for word in words])
        vectors, unseen = self._saved.vectors[rows], np.flatnonzero(rows < 0)
        seeded = seeded_vectors([words[i] for i in unseen], vectors.shape[1], card.vector_scale)
        vectors[unseen] = seeded.values
        return Texts(sentences, Strings.of(raw), Strings.of(words), vectors)


def has_blank(first: Sequence[str], second: Sequence[str]) -> NDArray[np.bool_]:
    """Mark the pairs in which a text is empty, or nothing but spaces."""
    return np.array([not (a.strip() and b.strip()) for a, b in zip(first, second, strict=True)])
