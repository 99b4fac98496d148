"""From two texts to the probability that they match."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import expit
from torch import nn

from lnrc.data.cleaning import clean
from lnrc.data.corpus import Texts
from lnrc.data.sentences import Sentences
from lnrc.data.strings import Strings
from lnrc.data.tokens import tokenise
from lnrc.data.vectors import seeded_vectors
from lnrc.inference.model_folder import SavedModel
from lnrc.methods.predictor import Predictor
from lnrc.models import RE2
from lnrc.training.evaluator import Evaluator
from lnrc.utils.arrays import Floats

_DECIMALS = 6


class Classifier:
    """Scores pairs of texts with a saved model."""

    def __init__(self, saved: SavedModel, device: torch.device) -> None:
        self._saved, self._device = saved, device
        self._row = {word: row for row, word in enumerate(saved.words)}

    def probabilities(self, first: Sequence[str], second: Sequence[str]) -> Floats:
        """Score each pair. Swapping its sides changes nothing."""
        saved = self._saved
        number = {text: index for index, text in enumerate(sorted({*first, *second}))}
        sides = np.array([[number[text] for text in side] for side in (first, second)])
        pairs, position = np.unique(np.sort(sides.T, axis=1), axis=0, return_inverse=True)
        texts = self._texts(list(number))
        predictor = Predictor(self._network(texts), saved.lexical)
        both_orders = _BothOrders(texts, pairs, saved.model or RE2(), self._device)
        log_odds = predictor.predict(both_orders, saved.card.blend)
        return np.asarray(expit(log_odds.astype(float)).round(_DECIMALS)[position.ravel()])

    def _texts(self, raw: list[str]) -> Texts:
        card = self._saved.card
        cleaned = map(clean, raw) if card.clean_text else raw
        tokens = (tokenise(text, card.language)[: card.max_tokens] for text in cleaned)
        sentences, words = Sentences.number(tokens)
        rows = np.array([self._row.get(word, -1) for word in words])
        vectors, unseen = self._saved.vectors[rows], np.flatnonzero(rows < 0)
        seeded = seeded_vectors([words[i] for i in unseen], vectors.shape[1], card.vector_scale)
        vectors[unseen] = seeded.values
        return Texts(sentences, Strings.of(raw), Strings.of(words), vectors)

    def _network(self, texts: Texts) -> nn.Module | None:
        if self._saved.model is None:
            return None
        with torch.random.fork_rng(devices=[]):
            network = self._saved.model.build(torch.from_numpy(texts.vectors))
        network.load_state_dict(self._saved.weights)
        return network.to(self._device)


class _BothOrders(Evaluator):
    """Averages a network over (A, B) and (B, A), since it need not be symmetric."""

    def network_log_odds(self, network: nn.Module) -> Floats:
        both = np.concatenate([self._pairs, self._pairs[:, ::-1]])
        evaluator = Evaluator(self._texts, both, self._model, self._device)
        return np.asarray(evaluator.network_log_odds(network).reshape(2, -1).mean(axis=0))
