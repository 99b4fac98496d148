"""From a network's logits to the answer that is tested.

Usually they are the answer. With a guide they are blended with its lexical model, and with
`refit_threshold` they are scaled and shifted. Either is fitted on the noisy dev labels.
"""

from collections.abc import Sequence

import numpy as np
import torch

from lnrc.arrays import Floats
from lnrc.data.corpus import Split
from lnrc.evidence.flips import combine, estimate_rates
from lnrc.methods.base import Learner
from lnrc.store.records import Blend
from lnrc.training.scoring import Scorer
from lnrc.training.training import Training

# For a judge with a network, a guide or both: the means and spreads of its blend's prior.
_PRIORS: dict[tuple[bool, bool], tuple[Sequence[float], Sequence[float]]] = {
    (True, False): ((1.0, 0.0, 0.0), (1.0, 0.0, 2.0)),
    (False, True): ((0.0, 1.0, 0.0), (0.0, 0.3, 0.4)),
    (True, True): ((0.7, 0.6, 0.0), (0.5, 0.3, 0.4)),
}


class Judge:
    """Scores a learner on one split."""

    def __init__(
        self, training: Training, learner: Learner, split: Split, device: torch.device
    ) -> None:
        corpus, guide = training.corpus, learner.guide
        self._learner, self._labels = learner, split.labels
        self._refits = training.conditions.protocol.refit_threshold
        self._scorer = None
        if training.method.networks:
            self._scorer = Scorer(corpus, split.pairs, training.conditions, device)
        self._lexical = (
            guide.lexical.log_odds(corpus, split.pairs) if guide else np.zeros(len(split))
        )

    def fit(self) -> tuple[Blend, Floats]:
        """Find the blend that suits this split. Also returns its log-odds."""
        parts = self._scorer is not None, self._learner.guide is not None
        network, (weights, spreads) = self._network(), _PRIORS[parts]
        if np.isfinite(network).all() and (self._refits or all(parts)):
            weights = self._fit_weights(network, weights, spreads)
        blend = Blend(**dict(zip(Blend.model_fields, weights, strict=True)))
        return blend, blend.log_odds(network, self._lexical)

    def log_odds(self, blend: Blend) -> Floats:
        """Apply a blend."""
        return blend.log_odds(self._network(), self._lexical)

    def _fit_weights(self, network: Floats, *prior: Sequence[float]) -> Sequence[float]:
        """A weak model overstates the noise, so the guide's rates give way to any lower ones."""
        guide, labels = self._learner.guide, self._labels
        scores = np.column_stack([network, self._lexical, np.ones(len(network))])
        first = scores @ combine(scores, labels, guide.rates, *prior) if guide else network
        rates = min([estimate_rates(first, labels), *([guide.rates] if guide else [])], key=sum)
        return [float(weight) for weight in combine(scores, labels, rates, *prior)]

    def _network(self) -> Floats:
        if self._scorer is None:
            return np.zeros(len(self._labels))
        return self._scorer.log_odds(self._learner.network)
