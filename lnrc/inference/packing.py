"""From a finished run to a model that can be saved."""

from lnrc.config.dataset import TextOptions
from lnrc.data.corpus import Corpus
from lnrc.data.vectors import first_words
from lnrc.data.vocabulary import load_vectors, locate_vectors
from lnrc.inference.model_folder import ModelCard, SavedModel
from lnrc.methods.predictor import read_export
from lnrc.methods.with_encoder import encoder_of
from lnrc.noise.blend import Blend
from lnrc.training.run import RunConfig

COMMON_WORDS = 100_000


def pack(
    corpus: Corpus, text_options: TextOptions, config: RunConfig, blend: Blend, exported: bytes
) -> SavedModel:
    """Make a model from a run's exported weights, with the vector file's commonest words added."""
    assert text_options.language is not None
    path = locate_vectors(text_options)
    words = list(dict.fromkeys([*corpus.words, *(first_words(path, COMMON_WORDS) if path else ())]))
    table = load_vectors(words, text_options)
    card = ModelCard(
        method=config.method.name,
        blend=blend,
        language=text_options.language,
        clean_text=text_options.clean_text,
        max_tokens=text_options.max_tokens,
        vector_scale=table.scale,
    )
    weights, lexical = read_export(exported, blend, corpus, encoder_of(config.method))
    model = config.model if config.method.networks else None
    return SavedModel(card, words, table.values, model, weights, lexical)
