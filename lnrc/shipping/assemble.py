"""From a finished run to a model, for both `train` and `export`: assemble it, then calibrate it."""

import logging

import numpy as np
import safetensors.torch
import torch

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
from lnrc.shipping.thresholds import measure, threshold_for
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
_TRIED_PAIRS = 1000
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
    precision: float | None = None,
) -> SavedModel:
    """Fit the blend and the threshold on dev, and score it there. Refuses a one-class model."""
    dev, labels = _sides(corpus, corpus.dev), corpus.dev.labels
    rule = SELECTIONS[config.selection]
    selection = rule(labels, config.metric, fit_dev_prior(corpus) if rule.needs_prior else None)
    # The run scored each pair in one order, and the saved model averages both.
    parts, blends = Classifier(saved, device).parts(*dev), [saved.card.blend]
    # Where words say nothing of the labels, there is no label model to hold the network to.
    if saved.model and saved.lexical and record.estimated_rates:
        cautious = fit_blend(*parts, labels, FlipRates(*record.estimated_rates), CAUTIOUS_PRIOR)
        blends = [cautious, LEXICAL_ALONE] if cautious.network > 0 else [LEXICAL_ALONE]
    if saved.model:
        blend = _choose_blend(blends, parts, selection, is_calibrated=bool(saved.lexical))
        saved = saved.with_card(blend=blend)
    found = Classifier(saved, device).probabilities(*dev)
    threshold = threshold_for(found, labels, precision) if precision else saved.card.threshold
    saved = saved.with_card(threshold=threshold, quality={"dev": measure(found, labels, threshold)})
    _refuse_one_class(Classifier(saved, device), corpus, found)
    return saved


def _refuse_one_class(classifier: Classifier, corpus: Corpus, on_dev: Floats) -> None:
    """Raise if a model gives all dev pairs one label, and nearly all of some training pairs too."""
    dev = classifier.matches(on_dev)
    if dev.min() < dev.max():
        return
    train = corpus.train.take(shuffled(len(corpus.train), "tried")[:_TRIED_PAIRS])
    found = classifier.matches(classifier.probabilities(*_sides(corpus, train)))
    if (found != dev[0]).sum() <= (train.labels != dev[0]).sum() / 10:
        accuracy = (corpus.dev.labels == dev[0]).mean()
        raise LnrcError(
            f"The model gives one class, {'a match' if dev[0] else 'no match'}, for every dev "
            f"pair, so it is not saved. Its accuracy, {accuracy:.1%}, is the best that this "
            "training has. Give more pairs or epochs, --vectors, or an --encoder."
        )


def _sides(corpus: Corpus, split: Split) -> list[list[str]]:
    """Return the first texts of some pairs, and their second texts."""
    return [[corpus.raw[number] for number in side] for side in split.pairs.T.tolist()]


def _choose_blend(
    blends: list[Blend], parts: tuple[Floats, Floats], selection: Selection, is_calibrated: bool
) -> Blend:
    """Return the blend that a selection rule scores best, with the threshold that it sets."""
    judged = [selection.judge(blend.log_odds(*parts), is_calibrated) for blend in blends]
    best = METRICS[selection.metric].ranking([each.value for each in judged])[0]
    if not blends[best].network:
        _log.info("The network adds nothing on the dev pairs, so the label model answers alone.")
    return blends[best].rescaled(judged[best].scale, judged[best].cut)
