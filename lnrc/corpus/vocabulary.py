"""Tokenising files of pairs, and loading the vectors of their words. Both are cached.

Files are tokenised whole, so all the subsets of one source share one cache entry of each kind.
"""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lnrc.config.dataset import Language, TextOptions
from lnrc.corpus.copies import text_identities
from lnrc.corpus.downloads import NAMED, fetch
from lnrc.reading.formats.containers import split_path
from lnrc.reading.pairs import TextPairs
from lnrc.text import vectors
from lnrc.text.cleaning import clean
from lnrc.text.sentences import Sentences
from lnrc.text.tokens import detect_language, tokenise_all, tokeniser_version
from lnrc.utils.arrays import Arrays, Indices
from lnrc.utils.cache import cached, cached_digest
from lnrc.utils.digests import digest

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TokenisedFiles:
    """For each file, its pairs as the numbers of their sentences. Equal texts share a number."""

    pairs: list[Indices]
    sentences: Sentences
    texts: list[str]
    words: list[str]
    language: Language

    @cached_property
    def identities(self) -> Indices:
        """For each sentence, a number that it shares with any that differs in case or spacing."""
        return text_identities(self.texts)


def tokenise_files(files: Sequence[TextPairs], text_options: TextOptions) -> TokenisedFiles:
    """Tokenise each distinct sentence of some files once, in the language of the first file."""
    numbers: dict[str, int] = {}
    pairs = []
    for file in files:
        sides = zip(file.first, file.second, strict=True)
        flat = (numbers.setdefault(text, len(numbers)) for pair in sides for text in pair)
        pairs.append(np.fromiter(flat, np.int64).reshape(-1, 2))
    texts = list(numbers)
    language = text_options.language or detect_language(texts[: pairs[0].max(initial=0) + 1])

    cleaned = [clean(text) for text in texts] if text_options.clean_text else texts

    def compute() -> Arrays:
        sentences, words = Sentences.number(tokenise_all(cleaned, language))
        return vars(sentences) | {"words": np.frombuffer(json.dumps(words).encode(), np.uint8)}

    arrays = cached("tokens", [digest(cleaned), tokeniser_version(language)], compute)
    sentences = Sentences(arrays["tokens"], arrays["bounds"])
    return TokenisedFiles(pairs, sentences, texts, json.loads(arrays["words"].tobytes()), language)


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
