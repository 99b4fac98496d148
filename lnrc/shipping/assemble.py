"""From a finished run to a model, for both `train` and `export`: assemble it, then calibrate it."""

import logging

import numpy as np
import safetensors.torch
import torch
from scipy.special import expit, logit

from lnrc.config.dataset import TextOptions
from lnrc.corpus.corpus import Corpus, Split
from lnrc.corpus.vocabulary import load_vectors, locate_vectors
from lnrc.encoders.encoder import Encoder
from lnrc.inference.classifier import Classifier
from lnrc.inference.model_folder import ModelCard, SavedModel
from lnrc.label_model.blend import CAUTIOUS_PRIOR, LEXICAL_ALONE, Blend, fit_blend
from lnrc.label_model.dev_prior import fit_dev_prior
from lnrc.label_model.rates import FlipRates
from lnrc.methods.with_label_model import split_export
from lnrc.shipping.thresholds import Aim, Threshold, measure, threshold_for
from lnrc.store.records import RunRecord
from lnrc.text.sentences import EMPTY
from lnrc.text.vectors import first_words
from lnrc.training.run import RunConfig
from lnrc.training.selection import SELECTIONS, Selection
from lnrc.utils.arrays import Floats
from lnrc.utils.digests import shuffled
from lnrc.utils.errors import LnrcError
from lnrc.utils.metrics import METRICS

COMMON_WORDS = 100_000
AGAINST = {"posterior": "the posterior of each dev label", "labels": "the dev labels as given"}
"""What stands for the true labels under each selection rule."""
_TRIED_PAIRS = 1000
# A model's errors on its surest pairs look like flips, so the posterior overstates a precision. Its
# log-odds are shrunk for that aim. On five data sets, this takes a target of 0.9 from 0.84 to 0.88.
_TRUST_FOR_PRECISION = 0.8
_log = logging.getLogger(__name__)


def assemble(
    corpus: Corpus,
    text_options: TextOptions,
    config: RunConfig,
    record: RunRecord,
    exported: bytes,
    encoder: Encoder | None,
) -> SavedModel:
    """Make a model from a run's weights. It has the words of train and dev, and none of test's."""
    assert text_options.language is not None
    path = locate_vectors(text_options)
    seen = corpus.sentences.take(np.unique(np.concatenate([corpus.train.pairs, corpus.dev.pairs])))
    own = [corpus.words[number] for number in np.union1d(seen.tokens, [EMPTY]).tolist()]
    words = list(dict.fromkeys([*own, *(first_words(path, COMMON_WORDS) if path else ())]))
    table = load_vectors(words, text_options)
    card = ModelCard(
        method=config.method.name,
        blend=record.blend,
        language=text_options.language,
        clean_text=text_options.clean_text,
        max_tokens=text_options.max_tokens,
        vector_scale=table.scale,
    )
    weights, lexical = split_export(safetensors.torch.load(exported), record.blend, corpus, encoder)
    model = config.model if config.method.networks else None
    return SavedModel(card, words, table.values, model, weights, lexical)


def calibrate(
    saved: SavedModel,
    corpus: Corpus,
    config: RunConfig,
    record: RunRecord,
    device: torch.device,
) -> tuple[SavedModel, Floats]:
    """Fit the blend on dev. Also returns each dev pair's chance of being a true match."""
    dev, labels = sides(corpus, corpus.dev), corpus.dev.labels
    rule = SELECTIONS[config.selection]
    prior = fit_dev_prior(corpus, config.dev_encoder) if rule.needs_prior else None
    # The run scored each pair in one order, and the saved model averages both.
    parts, blends = Classifier(saved, device).parts(*dev), [saved.card.blend]
    # Where words say nothing of the labels, there is no label model to hold the network to.
    if saved.model and saved.lexical and record.estimated_rates:
        cautious = fit_blend(*parts, labels, FlipRates(*record.estimated_rates), CAUTIOUS_PRIOR)
        blends = [cautious, LEXICAL_ALONE] if cautious.network > 0 else [LEXICAL_ALONE]
    if not saved.model and METRICS[config.metric].moves_threshold:
        blends = [LEXICAL_ALONE]
    is_calibrated = bool(saved.lexical)
    blend = _choose_blend(blends, parts, rule(labels, config.metric, prior), is_calibrated)
    if saved.model and not blend.network:
        _log.info("The network adds nothing on the dev pairs, so the label model answers alone.")
    # Judged for accuracy, a probability keeps its meaning, whatever the threshold will be.
    judged = rule(labels, "accuracy", prior).judge(blend.log_odds(*parts), is_calibrated)
    return saved.with_card(blend=blend.rescaled(judged.scale, judged.cut)), judged.truth


def set_threshold(
    saved: SavedModel, corpus: Corpus, truth: Floats, against: str, aim: Aim, device: torch.device
) -> tuple[SavedModel, Threshold]:
    """Choose the threshold on dev, and score the model there. Refuses one that gives one class."""
    found = Classifier(saved, device).probabilities(*sides(corpus, corpus.dev))
    is_plain = aim in (Aim(), Aim(metric="accuracy"))
    if aim.target_precision:
        truth = expit(_TRUST_FOR_PRECISION * logit(truth))
    try:
        value = saved.card.threshold if is_plain else threshold_for(found, truth, aim)
    except LnrcError as unmet:
        # A weak model overstates the noise. A precision that the labels show holds all the more.
        truth, against = corpus.dev.labels.astype(float), AGAINST["labels"]
        try:
            value = threshold_for(found, truth, aim)
        except LnrcError:
            raise unmet from None
    quality = {"dev": measure(found, corpus.dev.labels, value)}
    saved = saved.with_card(threshold=value, quality=quality)
    _refuse_one_class(Classifier(saved, device), corpus, found)
    return saved, Threshold.at(value, aim, against, found, truth)


def _refuse_one_class(classifier: Classifier, corpus: Corpus, on_dev: Floats) -> None:
    """Raise if a model gives all dev pairs one label, and nearly all of some training pairs too."""
    dev = classifier.matches(on_dev)
    if dev.min() < dev.max():
        return
    train = corpus.train.take(shuffled(len(corpus.train), "tried")[:_TRIED_PAIRS])
    found = classifier.matches(classifier.probabilities(*sides(corpus, train)))
    if (found != dev[0]).sum() <= (train.labels != dev[0]).sum() / 10:
        accuracy = (corpus.dev.labels == dev[0]).mean()
        raise LnrcError(
            f"The model gives one class, {'a match' if dev[0] else 'no match'}, for every dev "
            f"pair, so it is not saved. Its accuracy, {accuracy:.1%}, is the best that this "
            "training has. Give more pairs or epochs, --vectors, or an --encoder. If one class is "
            "rare, give --metric f1."
        )


def sides(corpus: Corpus, split: Split) -> list[list[str]]:
    """Return the first texts of some pairs, and their second texts."""
    return [[corpus.raw[number] for number in side] for side in split.pairs.T.tolist()]


def _choose_blend(
    blends: list[Blend], parts: tuple[Floats, Floats], selection: Selection, is_calibrated: bool
) -> Blend:
    """Return the blend that a selection rule scores best."""
    values = [selection.judge(blend.log_odds(*parts), is_calibrated).value for blend in blends]
    return blends[METRICS[selection.metric].ranking(values)[0]]
