"""Runs of consecutive words, and which texts of a list repeat them.

A run is known by its hash, which holds within one process. In a script with no spaces, each
character is a word, and a run has more of them.
"""

import re
import string
import zlib
from collections import defaultdict
from collections.abc import Set
from functools import lru_cache
from itertools import chain

import numpy as np

from lnrc.text.tokens import CHARACTER

PASSAGE, PHRASE = 8, 3
"""The words in a long run and in a short one."""
WORD = re.compile(
    rf"\s*(?:{CHARACTER.pattern}|(?:(?!{CHARACTER.pattern})\S)+)(?:\s+[^\w\s]+(?!\S))*"
)
"""A word with the space before it, and any punctuation that stands alone after it."""
# The characters that stand for so many words, in a script with no spaces.
_CHARACTERS = {PASSAGE: 16, PHRASE: 4, 1: 2}
_AROUND_A_WORD, _MOST_SAMPLED = string.whitespace + string.punctuation, 100

Places = list[tuple[str, int]]
"""Some texts that have a run, each with the number of the word at which it starts."""


def bare(word: str) -> str:
    """Drop a word's capitals, and the spaces and punctuation around it."""
    return word.strip(_AROUND_A_WORD).lower()


@lru_cache(maxsize=16)
def runs_of(text: str, size: int) -> tuple[list[str], int, list[int]]:
    """Return a text's words, how many of them make a run of `size`, and the hash of each run."""
    words, length = WORD.findall(text), _CHARACTERS[size] if CHARACTER.search(text) else size
    plain = tuple(map(bare, words))
    return words, length, [hash(plain[n : n + length]) for n in range(len(plain) - length + 1)]


def count_runs(texts: list[str], size: int, fewest: int) -> dict[int, int]:
    """Count the texts that have each run of `size` words, if at least the `fewest` do."""
    every = np.fromiter(chain.from_iterable({*runs_of(text, size)[2]} for text in texts), np.int64)
    runs, counts = np.unique(every, return_counts=True)
    is_common = counts >= fewest
    return dict(zip(runs[is_common].tolist(), counts[is_common].tolist(), strict=True))


def places_of(texts: list[str], size: int, wanted: Set[int]) -> dict[int, Places]:
    """Sample the texts that have each wanted run. The list's order plays no part."""
    places = defaultdict[int, Places](list)
    for text in sorted(texts if wanted else (), key=lambda text: zlib.crc32(text.encode())):
        for run, start in {run: n for n, run in enumerate(runs_of(text, size)[2])}.items():
            if run in wanted and len(places[run]) < _MOST_SAMPLED:
                places[run].append((text, start))
    return places
