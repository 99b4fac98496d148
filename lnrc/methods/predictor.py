"""What a trained learner answers with: it predicts, calibrates itself and exports its state."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from torch import Tensor, nn

from lnrc.corpus.corpus import Texts
from lnrc.label_model.blend import NETWORK_PRIOR, Blend, fit_blend
from lnrc.models.evaluator import Evaluator
from lnrc.utils.arrays import Floats, Labels


@dataclass(frozen=True)
class Predictor:
    """Predicts the log-odds of a match with a network."""

    is_calibrated: ClassVar[bool] = False
    """Whether its log-odds are already those of the true label, with the noise allowed for."""

    network: nn.Module | None

    def parts(self, pairs: Evaluator) -> tuple[Floats, Floats]:
        """Return the two log-odds that a `Blend` weighs: the network's, and here zeros."""
        zeros = np.zeros(len(pairs))
        if self.network is None or not len(pairs):
            return zeros, zeros
        return pairs.network_log_odds(self.network), zeros

    def calibrate(self, parts: tuple[Floats, Floats], labels: Labels, refit: bool) -> Blend:
        """Take the network as it is, or with `refit` fit its scale and bias to the dev labels."""
        return fit_blend(*parts, labels, None, NETWORK_PRIOR) if refit else Blend()

    def export(self, texts: Texts) -> dict[str, Tensor]:
        """Return all that is needed to predict again, with no text in it."""
        state = {} if self.network is None else self.network.state_dict()
        return {name: tensor.clone() for name, tensor in state.items()}
