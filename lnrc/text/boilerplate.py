"""What several texts of a list repeat word for word, such as a greeting or a signature.

A *passage* is long, and is left out of its texts. A *phrase* is short, and may as well be a town or
a brand. So it stays in, but must not be all that makes two texts match. Both are known by the
hashes of their runs of words, which hold within one process.
"""

import re
import string
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from lnrc.text.courtesies import without_courtesies
from lnrc.text.tokens import CHARACTER

PASSAGE, PHRASE = 8, 3
"""The words in a run of each kind."""
# The characters that stand for so many words, in a script with no spaces.
_CHARACTERS = {PASSAGE: 16, PHRASE: 4, 1: 2}

# A word has the space before it, and any punctuation that stands alone after it.
_WORD = re.compile(
    rf"\s*(?:{CHARACTER.pattern}|(?:(?!{CHARACTER.pattern})\S)+)(?:\s+[^\w\s]+(?!\S))*"
)
_SENTENCE_END = re.compile(r"[.!?。！？]|.[ \r]*\n")
_LETTER = re.compile(r"[^\W\d]")
_AROUND_A_WORD = string.whitespace + string.punctuation
_FEWEST_TEXTS, _MANY_TEXTS, _MOST_SAMPLED = {PASSAGE: 5, PHRASE: 3}, 30, 100
_SHORTEST_MESSAGE, _SHORTEST_SET_APART, _CHARACTERS_A_WORD = 4, 2, 1.5
_FARTHEST_APART = 2
# Of the texts that have a phrase's rarest word, this share must have the whole phrase.
_EXCLUSIVE = 0.85
# A reposted message is in less than this share of a list, and a headline is less of its text.
_MOST_REPOSTED = _HEADLINE = 0.4

Places = list[tuple[str, int]]
"""Some texts that have a run, each with the number of the word at which it starts."""


def find_boilerplate(texts: list[str]) -> set[int]:
    """Return the hashes of a list's passages and phrases, for `without`."""
    texts = [*dict.fromkeys(map(without_courtesies, texts))]
    passages = _passages(texts)
    bodies = [without(passages, text) for text in texts]
    phrases = _phrases(bodies)
    passages |= _long_signatures(bodies, phrases)
    return passages - _reposted(texts, passages) | phrases.keys()


def body_of(boilerplate: Set[int], text: str) -> str:
    """Return a text without its greeting, its sign-off and its passages."""
    return without(boilerplate, without_courtesies(text))


def without(boilerplate: Set[int], text: str, kind: int = PASSAGE) -> str:
    """Leave the passages or the phrases out of a text, unless nothing would be left.

    A passage that ends a text after a comma stays too, as a town after its street must.
    """
    if not boilerplate or (is_own := _outside(boilerplate, text, kind)).all() or not is_own.any():
        return text
    rest = "".join(compress(_WORD.findall(text), is_own)).strip()
    return text if kind == PASSAGE and rest.endswith(",") and text.startswith(rest) else rest


def without_signatures(boilerplate: Set[int], texts: list[str], bodies: list[str]) -> list[str]:
    """Leave out courtesies and the passages that follow the texts' messages, and keep any others.

    If most bodies recur under several passages, as a product's sizes do, none is a signature.
    """
    texts = [a if a == b else without_courtesies(a) for a, b in zip(texts, bodies, strict=True)]
    cut = {text: body for text, body in zip(texts, bodies, strict=True) if body != text}
    if [*Counter(cut.values()).values()].count(1) <= len(cut) / 2:
        return texts
    return [_before_signature(boilerplate, text) if text in cut else text for text in texts]


def _before_signature(boilerplate: Set[int], text: str) -> str:
    """Cut off a passage that follows a whole sentence or line, as a signature does."""
    message = "".join(_WORD.findall(text)[: _end_of(_outside(boilerplate, text, PASSAGE))])
    return message if _SENTENCE_END.match(text, len(message) - 1) else text


def differ_in_boilerplate(texts: Iterable[str], bodies: Iterable[str]) -> bool:
    """Whether each of two texts has a word outside its body that the other text lacks."""
    a, b, of_a, of_b = ({*map(str.strip, _WORD.findall(each))} for each in (*texts, *bodies))
    return bool(a - of_a - b and b - of_b - a)


def _passages(texts: list[str]) -> set[int]:
    """Find the long runs that several texts repeat, with their own message on the same side.

    Duplicates repeat a passage too, but add only a few words, or add them on either side.
    """
    common = _count_runs(texts, PASSAGE, _FEWEST_TEXTS[PASSAGE])
    # A message that is posted often must not pass for a part of the passage beside it.
    places = _places(texts, PASSAGE, common.keys())
    likely = {run: common[run] for run in places if _count_messages(places[run]) > 1}
    votes = Counter[tuple[int, bool]]()
    for _, length, runs in (_runs(text, PASSAGE) for text in texts if likely):
        if likely.keys().isdisjoint(runs):
            continue
        # A rarer run beside a passage holds some of the text's own words.
        repeats = _look_up(likely, runs)
        in_passage = repeats > maximum_filter1d(repeats, 2 * length - 1) / 2
        start, words = _message(_uncovered(in_passage, length))
        needed = np.where(repeats < _MANY_TEXTS, length - 1, length / 2)
        beside_message = np.flatnonzero(in_passage & (words >= needed)).tolist()
        votes.update({(runs[n], n < start) for n in beside_message})
    return {run for (run, _), count in votes.items() if count > common[run] * 2 / 3}


def _phrases(texts: list[str]) -> dict[int, int]:
    """Find the short runs that several texts repeat beside a message, and count those texts.

    Paraphrases share runs too, but then others of them have the same words in another order.
    """
    common, of_words = (_count_runs(texts, size, _FEWEST_TEXTS[PHRASE]) for size in (PHRASE, 1))
    found = {}
    for run, places in _places(texts, PHRASE, common.keys()).items():
        text, start = places[0]
        (_, length, _), (_, of_word, words) = _runs(text, PHRASE), _runs(text, 1)
        rarest = _look_up(of_words, words[start : start + length - of_word + 1]).min()
        if common[run] >= _EXCLUSIVE * rarest and _count_messages(places) > len(places) / 2:
            found[run] = common[run]
    return found


def _long_signatures(texts: list[str], phrases: dict[int, int]) -> set[int]:
    """Find the passages made of phrases that end several texts, however short their messages."""
    found, fewest = set(), min(_FEWEST_TEXTS[PASSAGE], len(texts) // 2 + 1)
    for text in texts if phrases else ():
        _, length, runs = _runs(text, PHRASE)
        if runs and (repeats := _look_up(phrases, runs))[-1] >= fewest:
            is_own = _uncovered(repeats > repeats[-1] * 2 / 3, length)
            found |= {*_runs(text, PASSAGE)[2][_end_of(is_own) :]}
    return found


def _reposted(texts: list[str], passages: set[int]) -> set[int]:
    """Find the passages that are themselves the message, as an advert is under several headlines.

    Such a passage is most of its texts, and does not make them unusually long for the list, as a
    footer would. If nearly all texts have passages, there is no usual length, and it must be rare.
    """
    bodies = [without(passages, text) for text in texts]
    uncut = [len(text) for text, body in zip(texts, bodies, strict=True) if text == body]
    usual = np.median(uncut) if len(uncut) > len(texts) / 4 else np.inf
    most = min(_MOST_REPOSTED * len(texts), _MANY_TEXTS if usual == np.inf else np.inf)
    having, votes = Counter[int](), Counter[int]()
    for text, body in zip(texts, bodies, strict=True):
        if text != body:
            having.update(runs := passages.intersection(_runs(text, PASSAGE)[2]))
            if len(body) < _HEADLINE * len(text) and len(body) * len(text) < 2 * usual**2:
                votes.update(runs)
    return {run for run, count in votes.items() if having[run] < min(most, 2 * count)}


def _count_runs(texts: list[str], size: int, fewest: int) -> dict[int, int]:
    """Count the texts that have each run of `size` words, if at least the `fewest` do."""
    every = np.fromiter(chain.from_iterable({*_runs(text, size)[2]} for text in texts), np.int64)
    runs, counts = np.unique(every, return_counts=True)
    is_common = counts >= fewest
    return dict(zip(runs[is_common].tolist(), counts[is_common].tolist(), strict=True))


def _look_up(counts: dict[int, int], runs: list[int]) -> NDArray[np.int64]:
    return np.array([counts.get(run, 0) for run in runs])


def _places(texts: list[str], size: int, wanted: Set[int]) -> dict[int, Places]:
    """Sample the texts that have each wanted run. The list's order plays no part."""
    places = defaultdict[int, Places](list)
    for text in sorted(texts if wanted else (), key=lambda text: zlib.crc32(text.encode())):
        for run, start in {run: n for n, run in enumerate(_runs(text, size)[2])}.items():
            if run in wanted and len(places[run]) < _MOST_SAMPLED:
                places[run].append((text, start))
    return places


def _count_messages(places: Places) -> int:
    """Count the texts with enough words that most of the others lack, on one side of their run.

    A run may itself be the message, beside "please help" or the like. A signature is not, so fewer
    words are enough where they come first and end with a punctuation mark or a line break. Nor is
    a form's label or a tag, which ends with a colon or a bracket.
    """
    split = [_WORD.findall(text) for text, _ in places]
    having = Counter(chain.from_iterable({*map(_bare, each)} for each in split))
    before = after = 0
    for words, (text, start) in zip(split, places, strict=True):
        own = [n for n, word in enumerate(words) if having[_bare(word)] <= len(split) / 2]
        is_clause = len(own) > 1 and own[-1] - own[-2] == 1
        is_signed = is_clause and any(_is_break(*words[n : n + 2]) for n in range(own[-1], start))
        is_labelled = is_clause and any(word[-1] in ":]：】" for word in words[start : own[-2]])
        needed = _SHORTEST_SET_APART if is_signed or is_labelled else _SHORTEST_MESSAGE
        scale = _CHARACTERS_A_WORD if CHARACTER.search(text) else 1
        spelt = {_bare(words[n]) for n in own if _LETTER.search(words[n])}
        # Typing errors are a text's own words too, but lie far apart.
        if len(spelt) >= scale * needed and np.median(np.diff(own)) <= _FARTHEST_APART:
            before, after = before + (own[0] < start), after + (own[-1] > start)
    return max(before, after)


def _is_break(word: str, following: str) -> bool:
    return unicodedata.category(word[-1])[0] in "PS" or "\n" in following


def _runs(text: str, size: int) -> tuple[list[str], int, list[int]]:
    """Return a text's words, how many of them make a run of `size`, and the hash of each run."""
    words, length = _WORD.findall(text), _CHARACTERS[size] if CHARACTER.search(text) else size
    bare = tuple(map(_bare, words))
    return words, length, [hash(bare[n : n + length]) for n in range(len(bare) - length + 1)]


def _bare(word: str) -> str:
    return word.strip(_AROUND_A_WORD).lower()


def _outside(boilerplate: Set[int], text: str, kind: int) -> NDArray[np.bool_]:
    """Mark the words of a text that are in none of its passages, or in none of its phrases."""
    words, length, runs = _runs(text, kind)
    if boilerplate.isdisjoint(runs):
        return np.ones(len(words), bool)
    return _uncovered(np.array([run in boilerplate for run in runs]), length)


def _uncovered(marked: NDArray[np.bool_], length: int) -> NDArray[np.bool_]:
    """Mark the words of a text that are in none of its marked runs."""
    return np.asarray(np.convolve(marked, np.ones(length)) == 0)


def _end_of(is_own: NDArray[np.bool_]) -> int:
    """Count a text's words up to the last one of its own."""
    return int(np.flatnonzero(is_own).max(initial=-1)) + 1


def _message(is_own: NDArray[np.bool_]) -> tuple[int, int]:
    """Return the start and the length of the stretch that has most of a text's own words."""
    edges = np.flatnonzero(np.diff(np.r_[False, is_own, False])).reshape(-1, 2)
    stretches = ((start, end - start) for start, end in edges)
    return next((each for each in stretches if each[1] > is_own.sum() * 2 / 3), (0, 0))
