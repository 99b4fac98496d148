"""The plainest rival of a trained model: a threshold on the encoder's cosine, or on TF-IDF's."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import average_precision_score

from lnrc.corpus.corpus import Corpus
from lnrc.encoders.encoder import Encoder
from lnrc.inference.model_folder import SavedModel
from lnrc.label_model.blend import LEXICAL_ALONE
from lnrc.label_model.external_scores import Curve
from lnrc.label_model.lexical import LexicalModel
from lnrc.label_model.rates import CAUTIOUS_GAIN, FlipRates, combine, estimate_rates
from lnrc.utils.arrays import Floats, Labels

_DRAWS, _SMALLEST_GAP = 200, 0.01


def cosine_model(trained: SavedModel, corpus: Corpus, encoder: Encoder | None) -> SavedModel:
    """Fit a logistic curve to the cosine, on the training labels. It is a model like any other."""
    lexical, design = LexicalModel.prepare(corpus, corpus.train.pairs)
    lexical = replace(lexical, weights=np.zeros(design.shape[1]), encoder=encoder)
    scores, labels = lexical.closeness(corpus, corpus.train.pairs), corpus.train.labels
    curve = Curve.over(scores)
    columns = np.column_stack([curve.columns(scores)[:, 0], np.ones(len(scores))])
    # One weak score would pass its own errors off as noise, so take half of what it finds.
    found = estimate_rates(scores, labels, enough_gain=CAUTIOUS_GAIN)
    rates = FlipRates(found.negative / 2, found.positive / 2)
    slope, bias = combine(columns, labels, rates, (1, 0), (2, 3)).tolist()
    lexical = replace(lexical, curve=curve._replace(slope=max(slope, 0.01)))
    blend = LEXICAL_ALONE.model_copy(update={"bias": bias})
    name = "the encoder's score" if encoder else "the TF-IDF cosine"
    return replace(trained.with_card(method=name, blend=blend), lexical=lexical)


def is_clearly_behind(model: Floats, rival: Floats, labels: Labels) -> bool:
    """Whether a model's average precision is below a rival's in 95% of resamples of the pairs."""
    random, gaps = np.random.RandomState(0), []
    for _ in range(_DRAWS if labels.any() else 0):
        weights = random.exponential(size=len(labels))
        own, other = (
            average_precision_score(labels, each, sample_weight=weights) for each in (model, rival)
        )
        gaps.append(other - own)
        if sum(gap <= 0 for gap in gaps) > 0.05 * _DRAWS:
            return False
    return bool(gaps) and float(np.mean(gaps)) > _SMALLEST_GAP
