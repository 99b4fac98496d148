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
from lnrc.data import vectors
from lnrc.data.cache import cached
from lnrc.data.cleaning import clean
from lnrc.data.downloads import fetch
from lnrc.data.named import NAMED
from lnrc.data.pairs import TextPairs
from lnrc.data.quality import text_identities
from lnrc.data.readers.containers import split_path
from lnrc.data.sentences import Sentences
from lnrc.data.tokens import detect_language, tokenise_all, tokeniser_version
from lnrc.utils.arrays import Arrays, Indices
from lnrc.utils.digests import digest, digest_file

_LARGE_FILE = 2**28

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
    origin = [*_identify(path), options.partial_vectors] if path else options.vector_size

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


def _identify(path: Path) -> tuple[str, str]:
    """Hash a vector file. A large one is hashed again only when its size or dates change."""
    file, member = split_path(path)
    status = file.stat()
    if status.st_size < _LARGE_FILE:
        return digest_file(file), member
    stamp = [
        str(file.resolve()),
        status.st_ino,
        status.st_size,
        status.st_mtime_ns,
        status.st_ctime_ns,
    ]
    return str(cached("digests", stamp, lambda: {"of": np.array(digest_file(file))})["of"]), member
