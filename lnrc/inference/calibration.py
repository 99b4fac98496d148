"""The blend that `lnrc train` ships: calibrated, and no worse on dev than its label model."""

import logging

from lnrc.noise.blend import CAUTIOUS_PRIOR, LEXICAL_ALONE, Blend, fit_blend
from lnrc.noise.rates import FlipRates
from lnrc.utils.arrays import Floats, Labels

_log = logging.getLogger(__name__)


def blend_to_ship(network: Floats, lexical: Floats, labels: Labels, rates: FlipRates) -> Blend:
    """Weigh a network's and a lexical model's log-odds on the dev pairs, whose labels are noisy."""
    blend = fit_blend(network, lexical, labels, rates, CAUTIOUS_PRIOR)
    right = ((blend.log_odds(network, lexical) >= 0) == labels).sum()
    if blend.network > 0 and right >= ((lexical >= 0) == labels).sum():
        return blend
    _log.info("The network adds nothing on the dev pairs, so the label model answers alone.")
    return LEXICAL_ALONE
