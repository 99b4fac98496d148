"""Adding a network's log-odds to the lexical model's, with weights fitted on noisy dev labels."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lnrc.config.settings import Record
from lnrc.label_model.rates import FlipRates, combine, estimate_rates
from lnrc.utils.arrays import Floats, Labels


class WeightPrior(NamedTuple):
    """A normal prior for the three weights of a blend."""

    means: tuple[float, ...]
    spreads: tuple[float, ...]


NETWORK_PRIOR = WeightPrior((1.0, 0.0, 0.0), (1.0, 0.0, 2.0))
LEXICAL_PRIOR = WeightPrior((0.0, 1.0, 0.0), (0.0, 0.3, 0.4))
MIXED_PRIOR = WeightPrior((0.7, 0.6, 0.0), (0.5, 0.3, 0.4))
CAUTIOUS_PRIOR = WeightPrior((0.15, 0.9, 0.0), (0.2, 0.15, 0.15))
"""Starts near the lexical model, which is calibrated. The network must earn its weight on dev."""


class Blend(Record):
    """The weight of a network's log-odds, that of the lexical model's, and a bias."""

    network: float = 1.0
    lexical: float = 0.0
    bias: float = 0.0

    @classmethod
    def of(cls, weights: Iterable[float]) -> Self:
        """Make a blend from its three weights, in order."""
        return cls(**dict(zip(cls.model_fields, map(float, weights), strict=True)))

    def rescaled(self, scale: float, cut: float) -> Self:
        """Return the blend whose log-odds are this one's, less `cut`, times `scale`."""
        return self.of(scale * each for each in (self.network, self.lexical, self.bias - cut))

    def log_odds(self, network: Floats, lexical: Floats) -> NDArray[np.float32]:
        """Return the weighted sum. A model that is absent is given as zeros."""
        return np.asarray(self.network * network + self.lexical * lexical + self.bias, np.float32)


LEXICAL_ALONE = Blend(network=0, lexical=1)


def fit_blend(
    network: Floats, lexical: Floats, labels: Labels, rates: FlipRates | None, prior: WeightPrior
) -> Blend:
    """Fit a blend to noisy labels. `rates` are the lexical model's estimate, if there is one.

    The lower of that and the blend's own estimate is used, as a weak model overstates the noise.
    """
    if not len(labels) or not np.isfinite(network).all():
        return Blend.of(prior.means)
    scores = np.column_stack([network, lexical, np.ones(len(network))])
    first = scores @ combine(scores, labels, rates, *prior) if rates else network
    lowest = min([estimate_rates(first, labels), *([rates] if rates else [])], key=sum)
    return Blend.of(combine(scores, labels, lowest, *prior))
