"""From a finished run to a model that can be saved."""

import numpy as np

from lnrc.config.dataset import TextOptions
from lnrc.data.corpus import Corpus, Split
from lnrc.data.sentences import EMPTY
from lnrc.data.vectors import first_words
from lnrc.data.vocabulary import load_vectors, locate_vectors
from lnrc.inference.classifier import Classifier
from lnrc.inference.model_folder import ModelCard, SavedModel
from lnrc.methods.predictor import read_export
from lnrc.noise.blend import Blend
from lnrc.noise.encoder import Encoder
from lnrc.training.run import RunConfig
from lnrc.utils.errors import LnrcError
from lnrc.utils.seeds import shuffled

COMMON_WORDS = 100_000
_TRIED_PAIRS = 1000


def pack(
    corpus: Corpus,
    text_options: TextOptions,
    config: RunConfig,
    blend: Blend,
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
        blend=blend,
        language=text_options.language,
        clean_text=text_options.clean_text,
        max_tokens=text_options.max_tokens,
        vector_scale=table.scale,
    )
    weights, lexical = read_export(exported, blend, corpus, encoder)
    model = config.model if config.method.networks else None
    return SavedModel(card, words, table.values, model, weights, lexical)


def refuse_one_class(classifier: Classifier, corpus: Corpus) -> None:
    """Raise if a model gives all dev pairs one label, and nearly all of some training pairs too."""
    dev = classifier.matches(classifier.probabilities(*sides(corpus, corpus.dev)))
    if dev.min() < dev.max():
        return
    train = corpus.train.take(shuffled(len(corpus.train), "tried")[:_TRIED_PAIRS])
    found = classifier.matches(classifier.probabilities(*sides(corpus, train)))
    if (found != dev[0]).sum() <= (train.labels != dev[0]).sum() / 10:
        accuracy = (corpus.dev.labels == dev[0]).mean()
        raise LnrcError(
            f"The model gives one class, {'a match' if dev[0] else 'no match'}, for every dev "
            f"pair, so it is not saved. Its accuracy, {accuracy:.1%}, is the best that this "
            "training has. Give more pairs or epochs, --vectors, or an --encoder."
        )


def sides(corpus: Corpus, split: Split) -> list[list[str]]:
    """Return the first texts of some pairs, and their second texts."""
    return [[corpus.raw[number] for number in side] for side in split.pairs.T.tolist()]
