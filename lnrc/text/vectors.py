"""The table of word vectors: from a file for the words that it has, and seeded for all others."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lnrc.reading.formats import limits
from lnrc.reading.formats.containers import SeveralMembersError, split_path, unpacked
from lnrc.text.vector_files import VectorFile
from lnrc.utils.digests import derive_seed
from lnrc.utils.errors import InputError
from lnrc.utils.progress_bar import progress_bar

VERSION = 2
_GLOVE_SCALE = 0.4
_SCALE_SAMPLE = 1000


@dataclass(frozen=True)
class VectorTable:
    """A row for each word of a vocabulary, and whether the file had it."""

    values: NDArray[np.float32]
    found: NDArray[np.bool_]
    scale: float
    """The standard deviation of the seeded vectors."""
    undecodable: int = 0
    """The words of the file that were skipped because they are not UTF-8."""


def seeded_vectors(words: Sequence[str], size: int, scale: float = _GLOVE_SCALE) -> VectorTable:
    """Give each word a random vector that depends on its spelling alone. The empty one has 0."""
    values, generator = np.zeros((len(words), size), np.float32), np.random.RandomState()
    for row, word in enumerate(words):
        if word:
            generator.seed(derive_seed("word", word))
            values[row] = generator.normal(0, scale, size)
    return VectorTable(values, np.zeros(len(words), bool), scale)


def choose_member(path: Path, size: int) -> Path:
    """Return the path of the vectors of the wanted size, where an archive holds several."""
    try:
        with unpacked(path, limits.VECTOR_BYTES) as content:
            VectorFile(content.stream)
    except SeveralMembersError as error:
        file, member = split_path(path)
        for name in () if member else error.names:
            with suppress(InputError), unpacked(file / name, limits.VECTOR_BYTES) as content:
                if VectorFile(content.stream).size == size:
                    return file / name
        raise
    return path


def read_vectors(path: Path, words: Sequence[str], partial: bool = False) -> VectorTable:
    """Stream a file and keep the vectors of `words`. An exact match wins over a cased one."""
    rows = {word: row for row, word in enumerate(words) if word}
    found, exact = np.zeros(len(words), bool), np.zeros(len(words), bool)
    sample, undecodable = [], 0
    with (
        unpacked(path, limits.VECTOR_BYTES) as content,
        progress_bar(f"Reading {path.name}", content.packed_size) as show,
    ):
        file = VectorFile(content.stream)
        values = np.zeros((len(words), file.size), np.float32)
        for index, (token, raw) in enumerate(file.entries(partial)):
            if index < _SCALE_SAMPLE:
                sample.append(file.parse(token, raw))
            if index % 4096 == 0:
                show(content.packed_position())
            try:
                word = token.decode()
            except UnicodeDecodeError:
                undecodable += 1
                continue
            row = rows.get(word.lower())
            if row is not None and not exact[row] and (word in rows or not found[row]):
                values[row], found[row], exact[row] = file.parse(token, raw), True, word in rows
        if not sample:
            raise InputError("It holds no vector.")
    scale = float(np.std(sample))
    # The initial weights suit GloVe. With much larger values the first epochs are spent recovering.
    if scale > 2 * _GLOVE_SCALE:
        values *= _GLOVE_SCALE / scale
        scale = _GLOVE_SCALE
    values[~found] = seeded_vectors([*compress(words, ~found)], file.size, scale).values
    return VectorTable(values, found, scale, undecodable)


def first_words(path: Path, count: int) -> list[str]:
    """List the words at the top of a file, where the commonest are, in lower case."""
    with unpacked(path, limits.VECTOR_BYTES) as content:
        entries = islice(VectorFile(content.stream).entries(partial=True), count)
        return [token.decode(errors="replace").lower() for token, _ in entries]
