"""From two texts to the probability that they match."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from threading import Lock
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from lnrc.corpus.corpus import Texts
from lnrc.encoders.encoder import Embeddings
from lnrc.inference.model_folder import SavedModel
from lnrc.methods.with_label_model import BlendedPredictor
from lnrc.models import RE2
from lnrc.models.evaluator import Evaluator
from lnrc.text.cleaning import clean
from lnrc.text.identity import composed
from lnrc.text.sentences import Sentences, Strings
from lnrc.text.tokens import tokenise_all
from lnrc.text.vectors import seeded_vectors
from lnrc.utils.arrays import Floats

_log = logging.getLogger(__name__)


class Classifier:
    """Scores pairs of texts with a saved model. Several threads may share one."""

    def __init__(self, saved: SavedModel, device: torch.device) -> None:
        self.card, self._saved, self._device, self._lock = saved.card, saved, device, Lock()
        self._row = {word: row for row, word in enumerate(saved.words)}
        self._built: nn.Module | None = None
        self._lexical, self._tokens = saved.lexical, dict[str, list[str]]()
        if saved.lexical and saved.lexical.encoder:
            encoder = replace(saved.lexical.encoder, device=device.type)
            self._lexical = replace(saved.lexical, encoder=encoder)
            encoder.load()

    def prepared_for(self, texts: list[str]) -> tuple[Self, list[list[str]], Embeddings | None]:
        """Tokenise and embed some texts once, for many pairs of them.

        Returns a classifier that remembers them, their tokens, and any encoder's embeddings.
        """
        twin, embeddings, texts = copy(self), None, self._spelt(texts)
        tokens = self._tokenised(texts)
        twin._tokens = dict(zip(texts, tokens, strict=True))
        if self._lexical and (encoder := self._lexical.encoder) and encoder.has_embeddings:
            embeddings = encoder.embeddings(texts)
            encoder = replace(encoder, remembered=dict(zip(texts, embeddings, strict=True)))
            twin._lexical = replace(self._lexical, encoder=encoder)
        return twin, tokens, embeddings

    def probabilities(self, first: Sequence[str], second: Sequence[str]) -> Floats:
        """Score each pair. Swapping its sides changes nothing."""
        return self.card.probabilities(self.parts(first, second), has_blank(first, second))

    def parts(self, first: Sequence[str], second: Sequence[str]) -> tuple[Floats, Floats]:
        """Return the network's log-odds and the lexical model's, before they are blended."""
        first, second = self._spelt(first), self._spelt(second)
        number = {text: index for index, text in enumerate(sorted({*first, *second}))}
        sides = np.array([[number[text] for text in side] for side in (first, second)])
        pairs, position = np.unique(np.sort(sides.T, axis=1), axis=0, return_inverse=True)
        texts = self._texts(list(number))
        if self._saved.model:
            self._saved.model.warn_of_cuts(texts, pairs)
        both_orders = _BothOrders(texts, pairs, self._saved.model or RE2(), self._device)
        with self._network(texts) as network:
            by_network, lexical = BlendedPredictor(network, self._lexical).parts(both_orders)
        return by_network[position.ravel()], lexical[position.ravel()]

    def _spelt(self, texts: Sequence[str]) -> list[str]:
        return [*map(composed, texts)] if self.card.composes else [*texts]

    def _tokenised(self, texts: list[str]) -> list[list[str]]:
        card = self.card
        found = tokenise_all([*map(clean, texts)] if card.clean_text else texts, card.language)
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

    @contextmanager
    def _network(self, texts: Texts) -> Iterator[nn.Module | None]:
        """Lend the network, with the vectors of these texts' words."""
        model, vectors = self._saved.model, torch.from_numpy(texts.vectors)
        with self._lock:
            if model is None or not self.card.blend.network:
                yield None
                return
            # A built-in network reads the buffer `vectors`. A plug-in may keep them in any way.
            if self._built is None or model.code:
                with torch.random.fork_rng(devices=[]):
                    self._built = model.build(vectors)
                self._built.load_state_dict(self._saved.weights)
                self._built.to(self._device).eval()
            else:
                self._built.register_buffer("vectors", vectors.to(self._device), persistent=False)
            yield self._built


def has_blank(first: Sequence[str], second: Sequence[str]) -> NDArray[np.bool_]:
    """Mark the pairs in which a text is empty, or nothing but spaces."""
    return np.array([not (a.strip() and b.strip()) for a, b in zip(first, second, strict=True)])


class _BothOrders(Evaluator):
    """Averages a network over (A, B) and (B, A), since it need not be symmetric."""

    def network_log_odds(self, network: nn.Module) -> Floats:
        both = np.concatenate([self._pairs, self._pairs[:, ::-1]])
        evaluator = Evaluator(self._texts, both, self._model, self._device)
        return np.asarray(evaluator.network_log_odds(network).reshape(2, -1).mean(axis=0))
