"""What a trained learner answers with: its network, a lexical model, or a blend of the two."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from lnrc.data.corpus import Corpus, Texts
from lnrc.noise.blend import BLEND_PRIORS, CAUTIOUS_PRIOR, Blend, fit_blend
from lnrc.noise.encoder import Encoder
from lnrc.noise.label_model import LabelModel
from lnrc.noise.lexical import LexicalModel
from lnrc.noise.rates import FlipRates
from lnrc.utils.arrays import Floats, Indices, Labels

_LEXICAL = "lexical/"


class Pairs(Protocol):
    """Pairs to predict, held ready for a network."""

    def network_log_odds(self, network: nn.Module) -> Floats:
        """Run a network on the pairs."""

    def cached(self, compute: Callable[[Texts, Indices], Floats]) -> Floats:
        """Apply a function to the texts and the pairs, or return what it gave before."""

    def __len__(self) -> int: ...


@dataclass(frozen=True)
class Predictor:
    """Predicts the log-odds of a match. `rates` are the lexical model's estimate of the noise."""

    network: nn.Module | None
    lexical: LexicalModel | None = None
    rates: FlipRates | None = None

    def predict(self, pairs: Pairs, blend: Blend) -> Floats:
        """Return each pair's log-odds, with a blend that `calibrate` has found."""
        return blend.log_odds(*self.parts(pairs))

    def calibrate(self, dev: Pairs, labels: Labels, refit: bool) -> tuple[Blend, Floats]:
        """Fit the blend on the dev pairs, and return it with their log-odds.

        One model alone is taken as it is, unless `refit` asks for a new scale and threshold.
        """
        network, lexical = self.parts(dev)
        has_both = self.network is not None and self.lexical is not None
        prior = BLEND_PRIORS[self.network is not None, self.lexical is not None]
        if has_both and self.lexical and self.lexical.encoder:
            prior = CAUTIOUS_PRIOR
        blend = Blend.of(prior.means)
        if (refit or has_both) and len(labels) and np.isfinite(network).all():
            blend = fit_blend(network, lexical, labels, self.rates, prior)
        return blend, blend.log_odds(network, lexical)

    def export(self, texts: Texts) -> bytes:
        """Return the network's weights and the lexical model as safetensors, with no text."""
        state = {} if self.network is None else self.network.state_dict()
        arrays = self.lexical.to_arrays(texts) if self.lexical else {}
        tensors = {name: tensor.clone() for name, tensor in state.items()}
        return safetensors.torch.save(
            tensors | {_LEXICAL + name: torch.tensor(array) for name, array in arrays.items()}
        )

    def parts(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """Return the network's log-odds and the lexical model's. An absent one gives zeros."""
        absent = np.zeros(len(pairs))
        if not len(pairs):
            return absent, absent
        return (
            absent if self.network is None else pairs.network_log_odds(self.network),
            pairs.cached(self.lexical.log_odds) if self.lexical else absent,
        )


def read_export(
    exported: bytes, blend: Blend, corpus: Corpus, encoder: Encoder | None = None
) -> tuple[dict[str, Tensor], LexicalModel | None]:
    """Read the network's weights and the lexical model that `Predictor.export` wrote."""
    weights = safetensors.torch.load(exported)
    names = [name for name in weights if name.startswith(_LEXICAL)]
    if arrays := {name.removeprefix(_LEXICAL): weights.pop(name).numpy() for name in names}:
        return weights, LexicalModel.from_arrays(arrays, corpus, encoder)
    # The first release stored no lexical model. Fitting it again gives the same one.
    refitted = LabelModel.fit(corpus, as_first_released=True) if blend.lexical else None
    return weights, refitted.lexical if refitted else None
