"""Files that are read and tokenised together, before their labels are checked or merged."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from lnrc.config.dataset import Dataset
from lnrc.corpus.votes import gather_votes
from lnrc.loading.vocabulary import load_tokens, load_vectors
from lnrc.reading.columns import UnknownColumnError
from lnrc.reading.formats.opening import Source
from lnrc.reading.pairs import read_pairs
from lnrc.reading.text_pairs import TextPairs
from lnrc.text.cleaning import clean
from lnrc.text.identity import composed, look_alike, roughly, same_text, text_identities
from lnrc.text.tokens import detect_language
from lnrc.text.vectors import VectorTable
from lnrc.utils.arrays import Indices

Sources = Mapping[str, Source | TextPairs]
"""Files by their roles, such as `train`, `dev` and `test`."""


class TokenisedFiles:
    """Each file's `pairs` number the `texts` of all files, which are in the first's language."""

    def __init__(self, sources: Sources, options: Dataset, with_others: bool = False) -> None:
        self.files = {role: _read(role, own, options, with_others) for role, own in sources.items()}
        numbers: dict[str, int] = {}
        self.pairs: dict[str, Indices] = {}
        for role, file in self.files.items():
            texts = (text for pair in zip(file.first, file.second, strict=True) for text in pair)
            spelt = texts if options.raw_rows else map(composed, texts)
            flat = np.fromiter((numbers.setdefault(t, len(numbers)) for t in spelt), np.int64)
            self.pairs[role] = flat.reshape(-1, 2)
        self.texts, first = list(numbers), next(iter(self.pairs.values()))
        self.language = options.language or detect_language(self.texts[: first.max(initial=0) + 1])
        self.options = options.model_copy(update={"language": self.language})
        cleaned = [*map(clean, self.texts)] if options.clean_text else self.texts
        self.sentences, self.words = load_tokens(cleaned, self.language)
        self.identities = text_identities(self.texts, roughly if options.raw_rows else same_text)
        """For each text, a number that it shares with its copies."""
        self.votes = {
            role: gather_votes(file, self.identities[self.pairs[role]], not options.raw_rows)
            for role, file in self.files.items()
        }

    @cached_property
    def look_alikes(self) -> Indices:
        """For each text, a number that it shares with those that must be in its split."""
        return self.identities if self.options.raw_rows else text_identities(self.texts, look_alike)

    @cached_property
    def vectors(self) -> VectorTable:
        """The vector of each word."""
        return load_vectors(self.words, self.options)


def _read(role: str, source: Source | TextPairs, options: Dataset, with_others: bool) -> TextPairs:
    """Read a file. A dev or a test file need not have the train file's groups or annotators."""
    if isinstance(source, TextPairs):
        return source
    if role not in ("dev", "test"):
        with_ties = role == "train" and not options.raw_rows
        return read_pairs(source, options, with_others, with_ties)
    options = options.model_copy(update={"group_column": None})
    if role == "test" and options.gold_column:
        # Only its gold labels count, so it need have no others.
        options = options.for_gold()
    try:
        return read_pairs(source, options)
    except UnknownColumnError as error:
        if error.key != "annotator_column":
            raise
        return read_pairs(source, options.model_copy(update={error.key: None}))
