"""The table of word vectors: from a GloVe or word2vec text file, and seeded for all other words."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lnrc.data.sentences import EMPTY
from lnrc.errors import InputError
from lnrc.keys import derive_seed

VERSION = 1
_GLOVE_SCALE = 0.4
_SCALE_SAMPLE = 1000


@dataclass(frozen=True)
class VectorTable:
    """A row for each word of a vocabulary, and whether the file had it."""

    values: NDArray[np.float32]
    found: NDArray[np.bool_]


def seeded_vectors(words: Sequence[str], size: int, scale: float = _GLOVE_SCALE) -> VectorTable:
    """Give each word a random vector that depends on its spelling alone."""
    values = np.empty((len(words), size), np.float32)
    generator = np.random.RandomState()
    for row, word in enumerate(words):
        generator.seed(derive_seed("word", word))
        values[row] = generator.normal(0, scale, size)
    values[EMPTY] = 0
    return VectorTable(values, np.zeros(len(words), bool))


def read_vectors(path: Path, words: Sequence[str]) -> VectorTable:
    """Stream a file and keep the vectors of `words`. An exact match wins over a cased one."""
    rows = {word: row for row, word in enumerate(words) if word}
    kept: dict[int, NDArray[np.float32]] = {}
    exact, sample = set(), []
    count, size, promised = 0, 0, None
    with path.open("rb") as file:
        for number, raw in enumerate(file, 1):
            line = raw.rstrip(b" \r\n")
            if number == 1:
                fields = line.removeprefix(b"\xef\xbb\xbf").split(b" ")
                if len(fields) == 2 and all(field.isdigit() for field in fields):
                    promised, size = map(int, fields)
                    continue
                size = len(fields) - 1
            if not line:
                continue
            count += 1
            token, *numbers = line.rsplit(b" ", size)
            word = token.decode(errors="replace")
            row = rows.get(word.lower())
            try:
                if len(numbers) != size or not size:
                    raise ValueError
                if count <= _SCALE_SAMPLE:
                    sample.append(np.array(numbers, np.float32))
                if row is not None and row not in exact and (word in rows or row not in kept):
                    kept[row] = np.array(numbers, np.float32)
                    if word in rows:
                        exact.add(row)
            except ValueError:
                raise InputError(f"{path}, line {number}: not a word and {size} numbers.") from None
    if promised not in (None, count):
        raise InputError(f"{path} has {count} vectors, but its header says {promised}.")
    if not kept:
        raise InputError(f"{path} has a vector for none of the words. Is it in their language?")
    scale = float(np.std(sample))
    # The initial weights suit GloVe. With much larger values the first epochs are spent recovering.
    shrink = _GLOVE_SCALE / scale if scale > 2 * _GLOVE_SCALE else 1.0
    table = seeded_vectors(words, size, scale * shrink)
    for row, vector in kept.items():
        table.values[row], table.found[row] = vector * shrink, True
    return table
