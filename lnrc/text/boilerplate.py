"""Passages that several texts of a list repeat word for word, such as a greeting or a signature.

A passage is known by the hashes of its runs of words. An opening or a closing that most of the list
has may be shorter than a run, and is known by one hash. Hashes hold within one process.
"""

import re
from collections import Counter
from collections.abc import Iterable, Set
from itertools import accumulate, chain, compress

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from lnrc.text.tokens import CHARACTER, share_with

# A word has the space before it, and any punctuation that stands alone after it.
_WORD = re.compile(
    rf"\s*(?:{CHARACTER.pattern}|(?:(?!{CHARACTER.pattern})\S)+)(?:\s+[^\w\s]+(?!\S))*"
)
# All lengths are twice as long in a script where each character is a word.
_RUN, _FEWEST_TEXTS, _MANY_TEXTS, _FEWEST_VOTES = 8, 5, 30, 2
_SHORTEST_END, _FEWEST_OWN_WORDS, _SAMPLE = 3, 4, 1000


def find_boilerplate(texts: list[str]) -> set[int]:
    """Return the hashes of a list's boilerplate, for `without`."""
    return _repeated_runs(texts) | _shared_ends(texts)


def _shared_ends(texts: list[str]) -> set[int]:
    """Find the opening and the closing that most texts have, unless they say little else."""
    drawn = sorted(texts)[:: 1 + len(texts) // _SAMPLE]
    sample, most = [*map(_WORD.findall, drawn)], max(len(drawn) / 2, 2)
    scale, found = 2 if share_with(CHARACTER.pattern, drawn) > 0.5 else 1, set[int]()
    for step in (1, -1):
        counts = Counter(chain.from_iterable(enumerate(_ends(words, step)) for words in sample))
        # A passage stops where texts part ways, though many messages begin with the same word.
        merits = {
            (length, end): length * count**2
            for (length, end), count in counts.items()
            if count > most and length >= _SHORTEST_END * scale
        }
        if merits:
            length, end = max(merits, key=merits.__getitem__)
            rests = [words[::step][length:] for words in sample if end in _ends(words, step)]
            if _own_words(rests) >= _FEWEST_OWN_WORDS * scale:
                found.add(end)
    return found


def _own_words(texts: list[list[str]]) -> float:
    """Count the words that the median text has, and at least half of the texts lack."""
    distinct = [{*map(str.strip, words)} for words in texts]
    counts = Counter(chain.from_iterable(distinct))
    return float(np.median([sum(counts[w] <= len(texts) / 2 for w in own) for own in distinct]))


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
    words, length = _WORD.findall(text), _RUN * (2 if CHARACTER.search(text) else 1)
    bare = tuple(map(str.strip, words))
    return words, length, [hash(bare[n : n + length]) for n in range(len(bare) - length + 1)]


def _ends(words: list[str], step: int) -> Iterable[int]:
    """Hash a text's first 0, 1, 2 and more words, or with a `step` of -1 its last."""
    return accumulate(words[::step], lambda end, word: hash((end, word.strip())), initial=step)


def _uncovered(marked: list[bool], length: int) -> NDArray[np.bool_]:
    """Mark the words of a text that are in none of its marked runs."""
    return np.asarray(np.convolve(marked, np.ones(length)) == 0)


def _message(is_own: NDArray[np.bool_]) -> tuple[int, int]:
    """Return the start and the length of the stretch that has most of a text's own words."""
    edges = np.flatnonzero(np.diff(np.r_[False, is_own, False])).reshape(-1, 2)
    stretches = ((start, end - start) for start, end in edges)
    return next((each for each in stretches if each[1] > is_own.sum() * 2 / 3), (0, 0))
