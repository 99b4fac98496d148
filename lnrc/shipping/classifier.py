"""From two texts to the probability that they match."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import expit

from lnrc.arrays import Floats, Indices
from lnrc.data.cleaning import clean
from lnrc.data.corpus import Texts
from lnrc.data.sentences import Sentences
from lnrc.data.strings import Strings
from lnrc.data.tokens import tokenise
from lnrc.data.vectors import seeded_vectors
from lnrc.shipping.bundle import Bundle
from lnrc.spec import Protocol
from lnrc.training.scoring import Scorer
from lnrc.training.training import Conditions

_DECIMALS = 6


class Classifier:
    """Scores pairs with a bundle."""

    def __init__(self, bundle: Bundle, device: torch.device) -> None:
        self._bundle, self._device = bundle, device
        self._row = {word: row for row, word in enumerate(bundle.words)}

    def probabilities(self, first: Sequence[str], second: Sequence[str]) -> Floats:
        """Score each pair. Swapping its sides changes nothing."""
        bundle = self._bundle
        number = {text: index for index, text in enumerate(sorted({*first, *second}))}
        sides = np.array([[number[text] for text in side] for side in (first, second)])
        pairs, position = np.unique(np.sort(sides.T, axis=1), axis=0, return_inverse=True)
        texts, absent = self._texts(list(number)), np.zeros(len(pairs))
        log_odds = bundle.card.blend.log_odds(
            self._by_network(texts, pairs) if bundle.model else absent,
            bundle.lexical.log_odds(texts, pairs) if bundle.lexical else absent,
        )
        return np.asarray(expit(log_odds.astype(float)).round(_DECIMALS)[position.ravel()])

    def _texts(self, raw: list[str]) -> Texts:
        card = self._bundle.card
        cleaned = map(clean, raw) if card.clean_text else raw
        tokens = (tokenise(text, card.language)[: card.max_tokens] for text in cleaned)
        sentences, words = Sentences.number(tokens)
        rows = np.array([self._row.get(word, -1) for word in words])
        vectors, unseen = self._bundle.vectors[rows], np.flatnonzero(rows < 0)
        seeded = seeded_vectors([words[i] for i in unseen], vectors.shape[1], card.vector_scale)
        vectors[unseen] = seeded.values
        return Texts(sentences, Strings.of(raw), Strings.of(words), vectors)

    def _by_network(self, texts: Texts, pairs: Indices) -> Floats:
        """Average both orders, since a network need not be symmetric."""
        model = self._bundle.model
        assert model is not None
        with torch.random.fork_rng(devices=[]):
            network = model.build(torch.from_numpy(texts.vectors))
        network.load_state_dict(self._bundle.weights)
        both = np.concatenate([pairs, pairs[:, ::-1]])
        scorer = Scorer(texts, both, Conditions(model, Protocol()), self._device)
        return np.asarray(scorer.log_odds(network.to(self._device)).reshape(2, -1).mean(axis=0))
