"""Tokenising texts, and loading the vectors of their words. Both are cached.

Files are tokenised whole, so all the subsets of one source share one cache entry of each kind.
"""

import json
import logging
from pathlib import Path

import numpy as np

from lnrc.config.dataset import Language, TextOptions
from lnrc.loading.downloads import NAMED, fetch
from lnrc.reading.formats.containers import split_path
from lnrc.text import vectors
from lnrc.text.sentences import Sentences
from lnrc.text.tokens import tokenise_all, tokeniser_version
from lnrc.utils.arrays import Arrays
from lnrc.utils.cache import cached, cached_digest
from lnrc.utils.digests import digest

_log = logging.getLogger(__name__)


def load_tokens(texts: list[str], language: Language) -> tuple[Sentences, list[str]]:
    """Return texts as word numbers, and the words."""

    def compute() -> Arrays:
        sentences, words = Sentences.number(tokenise_all(texts, language))
        return vars(sentences) | {"words": np.frombuffer(json.dumps(words).encode(), np.uint8)}

    arrays = cached("tokens", [digest(texts), tokeniser_version(language)], compute)
    return Sentences(arrays["tokens"], arrays["bounds"]), json.loads(arrays["words"].tobytes())


def load_vectors(words: list[str], options: TextOptions) -> vectors.VectorTable:
    """Get the vectors of a vocabulary. A file is read once for it."""
    path = locate_vectors(options)
    origin: object = options.vector_size
    if path:
        file, member = split_path(path)
        origin = [cached_digest(file), member, options.partial_vectors]

    def compute() -> Arrays:
        if path is None:
            return vars(vectors.seeded_vectors(words, options.vector_size))
        return vars(vectors.read_vectors(path, words, options.partial_vectors))

    arrays = cached("vectors", [vectors.VERSION, origin, digest(words)], compute)
    return vectors.VectorTable(
        arrays["values"], arrays["found"], float(arrays["scale"]), int(arrays["undecodable"])
    )


def locate_vectors(options: TextOptions) -> Path | None:
    """Find the file of vectors, downloading a named one, and look at its first lines."""
    if options.vectors is None:
        return None
    path = options.vectors
    if named := NAMED.get(str(path)):
        _log.info("%s", named.terms)
        path = fetch(named.files["vectors"])
    return vectors.choose_member(path, options.vector_size)
