"""From a finished training to a bundle."""

import safetensors.torch

from lnrc.data.corpus import Corpus
from lnrc.data.vectors import first_words
from lnrc.evidence.lexical import Lexical
from lnrc.models import Model
from lnrc.shipping.bundle import Bundle, Card
from lnrc.spec import Wording
from lnrc.store.records import Blend
from lnrc.store.sources import load_vectors, locate_vectors

COMMON_WORDS = 100_000


def pack(
    corpus: Corpus,
    wording: Wording,
    method: str,
    blend: Blend,
    network: tuple[Model, bytes] | None,
    lexical: Lexical | None,
) -> Bundle:
    """Add the vector file's commonest words to those of the corpus. `wording` has its language."""
    assert wording.language is not None
    path = locate_vectors(wording)
    words = list(dict.fromkeys([*corpus.words, *(first_words(path, COMMON_WORDS) if path else ())]))
    table = load_vectors(words, wording)
    card = Card(
        method=method,
        blend=blend,
        language=wording.language,
        clean_text=wording.clean_text,
        max_tokens=wording.max_tokens,
        vector_scale=table.scale,
    )
    model, weights = (network[0], safetensors.torch.load(network[1])) if network else (None, {})
    return Bundle(card, words, table.values, model, weights, lexical)
