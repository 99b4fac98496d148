"""What the methods that fit a label model share: `guided` and `lexical` build on these classes."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from lnrc.config.noise import Noise
from lnrc.config.settings import Params
from lnrc.corpus.copies import count_repeats
from lnrc.corpus.corpus import Corpus, Texts
from lnrc.encoders.encoder import Encoder
from lnrc.encoders.usage import Usage
from lnrc.label_model.blend import (
    CAUTIOUS_PRIOR,
    LEXICAL_ALONE,
    LEXICAL_PRIOR,
    MIXED_PRIOR,
    Blend,
    fit_blend,
)
from lnrc.label_model.lexical import LexicalModel
from lnrc.label_model.model import LabelModel, fit_label_model
from lnrc.label_model.rates import RARE, FlipRates
from lnrc.methods.base import Method
from lnrc.methods.learner import Learner, Setup
from lnrc.methods.predictor import Predictor
from lnrc.models.evaluator import Evaluator
from lnrc.utils.arrays import Floats, Labels

_LEXICAL = "lexical/"


class WithLabelModel(Method):
    """A method that infers the true labels with a label model, which may use a pretrained encoder.

    `encoder` is a folder, a name on the Hugging Face hub or NAME@REVISION. Empty means none.
    """

    left_out_at: ClassVar[Params] = {"encoder": ""}

    encoder: str = ""

    def label_model(self, setup: Setup) -> LabelModel:
        """Fit the label model to the noisy training labels."""
        encoder = encoder_of(self)
        return fit_label_model(setup.corpus, encoder and replace(encoder, device=setup.device))

    def revisions(self) -> list[str]:
        """List the encoder's revision, if there is an encoder."""
        return [encoder.revision] if (encoder := encoder_of(self)) else []

    def check(self, epochs: int) -> None:
        """Make sure that the encoder loads."""
        if encoder := encoder_of(self):
            encoder.load()

    def recipe(self) -> Params:
        """Return the recipe with the encoder's revision for its name, so that a folder may move."""
        recipe = {key: value for key, value in super().recipe().items() if key != "encoder"}
        return recipe | ({"encoder": self.revisions()[0]} if self.encoder else {})

    def recipe_on(self, corpus: Corpus, noise: Noise) -> Params:
        """Mark the runs that an earlier label model would have trained differently.

        Those are runs on copies of a pair, on a rare class, or with an encoder's own prefix.
        """
        (negative, positive), clean = noise.by_class, corpus.train.labels.mean()
        matches = clean * (1 - positive) + (1 - clean) * negative
        if noise.kind == "overlap":
            matches = clean
        has_copies = count_repeats(corpus.identities[corpus.train.pairs]) > 0
        encoder = encoder_of(self)
        differs = has_copies or not 1.25 * RARE < matches < 1 - 1.25 * RARE
        return {"label_model": 2} if differs or (encoder and encoder.usage != Usage()) else {}


class LabelModelLearner(Learner):
    """A learner whose predictions blend its network, if it has one, with the lexical model."""

    def __init__(self, network: nn.Module, label_model: LabelModel) -> None:
        super().__init__(network)
        self.label_model = label_model

    def as_predictor(self) -> Predictor:
        """Return the blend of the network and the lexical model."""
        network = self.network if list(self.network.parameters()) else None
        return BlendedPredictor(network, self.label_model.lexical, self.label_model.rates)

    def estimated_flip_rates(self) -> tuple[float, float] | None:
        """Return the label model's estimate, unless words say nothing of the labels."""
        return self.label_model.rates if self.label_model.informative else None

    def fit_without_steps(self) -> tuple[float, Floats]:
        """Return the loss and the margins of the lexical model's held-out predictions."""
        log_odds, labels = self.label_model.signals["lexical"].scores, self.label_model.labels
        loss = -self.label_model.rates.log_likelihood(log_odds, labels).mean()
        return float(loss), np.where(labels == 1, log_odds, -log_odds)


@dataclass(frozen=True)
class BlendedPredictor(Predictor):
    """Adds a lexical model's log-odds to a network's. `rates` are its estimate of the noise."""

    is_calibrated: ClassVar[bool] = True

    lexical: LexicalModel
    rates: FlipRates

    def parts(self, pairs: Evaluator) -> tuple[Floats, Floats]:
        """Return the network's log-odds and the lexical model's. An absent network gives zeros."""
        network, zeros = super().parts(pairs)
        return network, pairs.cached(self.lexical.log_odds) if len(pairs) else zeros

    def calibrate(self, parts: tuple[Floats, Floats], labels: Labels, refit: bool) -> Blend:
        """Fit the weights of both models on dev. The lexical one alone is refitted if asked."""
        if self.network is None:
            return fit_blend(*parts, labels, self.rates, LEXICAL_PRIOR) if refit else LEXICAL_ALONE
        prior = CAUTIOUS_PRIOR if self.lexical.encoder else MIXED_PRIOR
        return fit_blend(*parts, labels, self.rates, prior)

    def export(self, texts: Texts) -> dict[str, Tensor]:
        """Return the network's weights, and the lexical model's arrays."""
        arrays = self.lexical.to_arrays(texts)
        return super().export(texts) | {_LEXICAL + k: torch.tensor(v) for k, v in arrays.items()}


def split_export(
    weights: dict[str, Tensor], blend: Blend, corpus: Corpus, encoder: Encoder | None
) -> tuple[dict[str, Tensor], LexicalModel | None]:
    """Split what a predictor has exported into the network's weights and any lexical model."""
    network = {name: each for name, each in weights.items() if not name.startswith(_LEXICAL)}
    arrays = {n.removeprefix(_LEXICAL): weights[n].numpy() for n in weights.keys() - network.keys()}
    if arrays:
        return network, LexicalModel.from_arrays(arrays, corpus, encoder)
    # The first release stored no lexical model. Fitting it again gives the same one.
    refitted = LabelModel.fit(corpus, as_first_released=True) if blend.lexical else None
    return network, refitted.lexical if refitted else None


def encoder_of(method: Method) -> Encoder | None:
    """Return the encoder that a method names, if any."""
    name = method.encoder if isinstance(method, WithLabelModel) else ""
    return Encoder.find(name) if name else None
