"""What the label model says of the dev pairs, for a selection rule to weigh their labels with."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from lnrc.corpus.corpus import Corpus
from lnrc.encoders.encoder import Encoder
from lnrc.label_model.model import LabelModel, fit_label_model
from lnrc.label_model.rates import CAUTIOUS_GAIN, RARE, FlipRates, combine, estimate_rates
from lnrc.utils.arrays import Floats

_GAIN_FOR_OWN_RATE = 4
_TRUSTED = FlipRates(1e-9, 1e-9)
_RATES_TRIED = np.arange(0.01, 0.485, 0.01)


class DevEstimate(NamedTuple):
    """Each dev pair's log-odds of a true match, before its label is seen, and dev's flip rates."""

    log_odds: Floats
    rates: FlipRates


def fit_dev_estimate(corpus: Corpus, encoder: Encoder | None = None) -> DevEstimate:
    """Fit the label model to a corpus's noisy training labels, and calibrate it for dev.

    For a run, `encoder` is its configuration's `dev_encoder`.
    """
    with threadpool_limits(1):
        model = fit_label_model(corpus.training_part(), encoder)
        on_dev = model.lexical.log_odds(corpus, corpus.dev.pairs)
        estimate = _calibrated(model, on_dev, corpus)
    return estimate._replace(rates=_TRUSTED) if corpus.clean_dev else estimate


def _calibrated(model: LabelModel, on_dev: Floats, corpus: Corpus) -> DevEstimate:
    """Fit a slope, an offset and flip rates to the held-out scores of train and dev together.

    Dev gets a rate of its own if its labels are clearly cleaner, as checked ones are.
    """
    scores = np.r_[model.signals["lexical"].scores, on_dev]
    labels, rates = np.r_[model.labels, corpus.dev.labels], model.rates
    if model.informative and RARE <= labels.mean() <= 1 - RARE:
        rates = estimate_rates(scores, labels, enough_gain=CAUTIOUS_GAIN, for_use=corpus.is_for_use)
    standard = (scores - scores.mean()) / (scores.std() + 1e-9)
    columns = np.column_stack([standard, np.ones(len(scores))])
    weights = combine(columns, labels, rates, (1.5 if model.informative else 0, 0), (1, 1.5))
    log_odds = columns[-len(on_dev) :] @ weights

    def likelihood(rates: FlipRates) -> float:
        return float(rates.log_likelihood(log_odds, corpus.dev.labels).sum())

    own = max((FlipRates(rate, rate) for rate in _RATES_TRIED.tolist()), key=likelihood)
    differs = likelihood(own) - likelihood(rates) > _GAIN_FOR_OWN_RATE
    return DevEstimate(log_odds, own if differs and sum(own) < sum(rates) else rates)
