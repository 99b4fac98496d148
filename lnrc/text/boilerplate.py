"""Passages that several texts of a list repeat word for word, such as a greeting or a signature.

A passage is known by the hashes of its runs of words. An opening or a closing that most of the list
has may be shorter than a run, and is known by one hash. Hashes hold within one process.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from itertools import accumulate, chain, compress

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from lnrc.text.tokens import CHARACTER

# A word has the space before it, and any punctuation that stands alone after it.
_WORD = re.compile(
    rf"\s*(?:{CHARACTER.pattern}|(?:(?!{CHARACTER.pattern})\S)+)(?:\s+[^\w\s]+(?!\S))*"
)
# Lengths are in words, times `_scale`.
_RUN, _FEWEST_TEXTS, _MANY_TEXTS, _FEWEST_VOTES = 8, 5, 30, 2
_SHORTEST_END, _OWN_BEFORE_CLOSING, _OWN_AFTER_OPENING, _SAMPLE = 3, 2, 4, 1000


def find_boilerplate(texts: list[str]) -> set[int]:
    """Return the hashes of a list's boilerplate, for `without`."""
    return _repeated_runs(texts) | _shared_ends(texts)


def _shared_ends(texts: list[str]) -> set[int]:
    """Find the opening and closing clauses that most texts have, unless they say little else."""
    drawn = sorted(texts)[:: 1 + len(texts) // _SAMPLE]
    counts = Counter(chain.from_iterable(map(_outer_clauses, drawn)))
    found = {end for end, count in counts.items() if count > max(len(drawn) / 2, 2)}
    bodies = {text: body for text in drawn if (body := without(found, text)) != text}
    words = {text: {*map(str.strip, _WORD.findall(body))} for text, body in bodies.items()}
    having = Counter(chain.from_iterable(words.values()))

    def has_message(text: str) -> bool:
        own = sum(having[word] <= len(bodies) / 2 for word in words[text])
        # An opening may itself be the message, followed by "please help" or the like.
        needed = _OWN_AFTER_OPENING if text.endswith(bodies[text]) else _OWN_BEFORE_CLOSING
        return own >= needed * _scale(text)

    return found if sum(map(has_message, bodies)) > len(bodies) / 2 else set()


def _outer_clauses(text: str) -> Iterator[int]:
    """Hash what stands before and after each punctuation mark or line break within a text."""
    words, shortest = _WORD.findall(text), _SHORTEST_END * _scale(text)
    openings, closings = _ends(words, 1), _ends(words, -1)
    for n in range(1, len(words)):
        if unicodedata.category(words[n - 1][-1])[0] in "PS" or "\n" in words[n]:
            sides = (openings, n), (closings, len(words) - n)
            yield from (ends[length] for ends, length in sides if length >= shortest)


def _repeated_runs(texts: list[str]) -> set[int]:
    """Find the runs that several texts repeat, with their own message on the same side.

    Duplicates repeat a passage too, but add only a few words, or add them on either side.
    """
    every = np.fromiter(chain.from_iterable({*_runs(text)[2]} for text in texts), np.int64)
    runs, counts = np.unique(every, return_counts=True)
    is_common = counts >= _FEWEST_TEXTS
    common = dict(zip(runs[is_common].tolist(), counts[is_common].tolist(), strict=True))
    # A message that is posted often looks like a passage at first, but few texts vote for it.
    likely = {run: common[run] for run, count in _votes(texts, common) if count >= _FEWEST_VOTES}
    return {run for run, count in _votes(texts, likely) if count > common[run] * 2 / 3}


def _votes(texts: list[str], common: dict[int, int]) -> list[tuple[int, int]]:
    """Count the texts that have a message before each `common` run, and those with one after it."""
    votes = Counter[tuple[int, bool]]()
    for _, length, own in map(_runs, texts if common else ()):
        if common.keys().isdisjoint(own):
            continue
        # A rarer run beside a passage holds some of the text's own words.
        repeats = np.array([common.get(run, 0) for run in own])
        in_passage = repeats > maximum_filter1d(repeats, 2 * length - 1) / 2
        start, words = _message(_uncovered(in_passage.tolist(), length))
        needed = np.where(repeats < _MANY_TEXTS, length - 1, length / 2)
        beside_message = np.flatnonzero(in_passage & (words >= needed)).tolist()
        votes.update({(own[n], n < start) for n in beside_message})
    return [(run, count) for (run, _), count in votes.items()]


def without(boilerplate: Set[int], text: str) -> str:
    """Leave the boilerplate out of a text, unless nothing would be left."""
    if not boilerplate:
        return text
    words, length, runs = _runs(text)
    is_own = np.ones(len(words), bool)
    if not boilerplate.isdisjoint(runs):
        is_own = _uncovered([run in boilerplate for run in runs], length)
    for step in (1, -1):
        for count, end in enumerate(_ends(words, step)):
            if end in boilerplate:
                is_own[::step][:count] = False
    return text if is_own.all() or not is_own.any() else "".join(compress(words, is_own)).strip()


def differ_in_boilerplate(texts: Iterable[str], bodies: Iterable[str]) -> bool:
    """Whether each of two texts has a word outside its body that the other text lacks."""
    a, b, of_a, of_b = ({*map(str.strip, _WORD.findall(each))} for each in (*texts, *bodies))
    return bool(a - of_a - b and b - of_b - a)


def _runs(text: str) -> tuple[list[str], int, list[int]]:
    """Return a text's words, the length of a run of them, and the hash of each run."""
    words, length = _WORD.findall(text), _RUN * _scale(text)
    bare = tuple(map(str.strip, words))
    return words, length, [hash(bare[n : n + length]) for n in range(len(bare) - length + 1)]


def _ends(words: list[str], step: int) -> list[int]:
    """Hash a text's first 0, 1, 2 and more words, or with a `step` of -1 its last."""
    return [*accumulate(words[::step], lambda end, word: hash((end, word.strip())), initial=step)]


def _scale(text: str) -> int:
    """Return 2 for a script in which each character counts as a word, and 1 for any other."""
    return 2 if CHARACTER.search(text) else 1


def _uncovered(marked: list[bool], length: int) -> NDArray[np.bool_]:
    """Mark the words of a text that are in none of its marked runs."""
    return np.asarray(np.convolve(marked, np.ones(length)) == 0)


def _message(is_own: NDArray[np.bool_]) -> tuple[int, int]:
    """Return the start and the length of the stretch that has most of a text's own words."""
    edges = np.flatnonzero(np.diff(np.r_[False, is_own, False])).reshape(-1, 2)
    stretches = ((start, end - start) for start, end in edges)
    return next((each for each in stretches if each[1] > is_own.sum() * 2 / 3), (0, 0))
