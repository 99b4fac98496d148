"""What several texts of a list repeat word for word, such as a greeting or a signature.

A *passage* is long, and is left out of its texts. A *phrase* is short, and may as well be a town or
a brand. So it stays in, but must not be all that makes two texts match. Both are known by the
hashes of their runs of words, which hold within one process.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from functools import lru_cache
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from lnrc.text.courtesies import without_courtesies
from lnrc.text.runs import PASSAGE, PHRASE, WORD, Places, bare, count_runs, places_of, runs_of
from lnrc.text.tokens import CHARACTER

_SENTENCE_END = re.compile(r"[.!?。！？]|.[ \r]*\n")
_LETTER = re.compile(r"[^\W\d]")
_FEWEST_TEXTS, _MANY_TEXTS = {PASSAGE: 5, PHRASE: 3}, 30
_SHORTEST_MESSAGE, _SHORTEST_SET_APART, _CHARACTERS_A_WORD = 4, 2, 1.5
_FARTHEST_APART = 2
# Of the texts that have a phrase's rarest word, this share must have the whole phrase.
_EXCLUSIVE = 0.85
# A reposted message is in less than this share of a list, and a headline is less of its text.
_MOST_REPOSTED = _HEADLINE = 0.4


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
    rest = "".join(compress(WORD.findall(text), is_own)).strip()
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
    message = "".join(WORD.findall(text)[: _end_of(_outside(boilerplate, text, PASSAGE))])
    return message if _SENTENCE_END.match(text, len(message) - 1) else text


def differ_in_boilerplate(texts: Iterable[str], bodies: Iterable[str]) -> bool:
    """Whether each of two texts has a word outside its body that the other text lacks."""
    a, b, of_a, of_b = ({*map(str.strip, WORD.findall(each))} for each in (*texts, *bodies))
    return bool(a - of_a - b and b - of_b - a)


def _passages(texts: list[str]) -> set[int]:
    """Find the long runs that several texts repeat, with their own message on the same side.

    Duplicates repeat a passage too, but add only a few words, or add them on either side.
    """
    common = count_runs(texts, PASSAGE, _FEWEST_TEXTS[PASSAGE] // 2 + 1)
    rare = {run: count for run, count in common.items() if count < _FEWEST_TEXTS[PASSAGE]}
    # A message that is posted often must not pass for a part of the passage beside it.
    places = places_of(texts, PASSAGE, common.keys() - rare)
    likely = {run: common[run] for run in places if _count_messages(places[run]) > 1}
    votes = Counter[tuple[int, bool]]()
    for _, length, runs in (runs_of(text, PASSAGE) for text in texts if likely):
        if likely.keys().isdisjoint(runs):
            continue
        # A rarer run beside a passage holds some of the text's own words.
        repeats = _look_up(likely, runs)
        in_passage = repeats > maximum_filter1d(repeats, 2 * length - 1) / 2
        # Where most of a passage's texts go on alike, the others are copies that were cut short.
        goes_on = _look_up(rare, runs) > repeats.max() / 2
        start, words = _message(_uncovered(in_passage | goes_on, length))
        needed = np.where(repeats < _MANY_TEXTS, length - 1, length / 2)
        beside_message = np.flatnonzero(in_passage & (words >= needed)).tolist()
        votes.update({(runs[n], n < start) for n in beside_message})
    return {run for (run, _), count in votes.items() if count > common[run] * 2 / 3}


def _phrases(texts: list[str]) -> dict[int, int]:
    """Find the short runs that several texts repeat beside a message, and count those texts.

    Paraphrases share runs too, but then others of them have the same words in another order.
    """
    common, of_words = (count_runs(texts, size, _FEWEST_TEXTS[PHRASE]) for size in (PHRASE, 1))
    found = {}
    for run, places in places_of(texts, PHRASE, common.keys()).items():
        text, start = places[0]
        (_, length, _), (_, of_word, words) = runs_of(text, PHRASE), runs_of(text, 1)
        rarest = _look_up(of_words, words[start : start + length - of_word + 1]).min()
        if common[run] >= _EXCLUSIVE * rarest and _count_messages(places) > len(places) / 2:
            found[run] = common[run]
    return found


def _long_signatures(texts: list[str], phrases: dict[int, int]) -> set[int]:
    """Find the passages made of phrases that end several texts, however short their messages."""
    found, fewest = set(), min(_FEWEST_TEXTS[PASSAGE], len(texts) // 2 + 1)
    for text in texts if phrases else ():
        _, length, runs = runs_of(text, PHRASE)
        if runs and (repeats := _look_up(phrases, runs))[-1] >= fewest:
            is_own = _uncovered(repeats > repeats[-1] * 2 / 3, length)
            found |= {*runs_of(text, PASSAGE)[2][_end_of(is_own) :]}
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
            having.update(runs := passages.intersection(runs_of(text, PASSAGE)[2]))
            if len(body) < _HEADLINE * len(text) and len(body) * len(text) < 2 * usual**2:
                votes.update(runs)
    return {run for run, count in votes.items() if having[run] < min(most, 2 * count)}


def _look_up(counts: dict[int, int], runs: list[int]) -> NDArray[np.int64]:
    return np.array([counts.get(run, 0) for run in runs])


def _count_messages(places: Places) -> int:
    """Count the distinct messages on one side of a run: enough words that most of its texts lack.

    A run may itself be the message, beside "please help" or the like. A signature is not, so fewer
    words are enough where they come first and end with a punctuation mark or a line break. Nor is
    a form's label or a tag, which ends with a colon or a bracket.
    """
    messages = defaultdict[bool, set[tuple[str, ...]]](set)
    split = _own_words(*(text for text, _ in places))
    for (words, own), (text, start) in zip(split, places, strict=True):
        if len(own) < _SHORTEST_SET_APART:
            continue
        is_clause = own[-1] - own[-2] == 1
        is_signed = is_clause and any(_is_break(*words[n : n + 2]) for n in range(own[-1], start))
        is_labelled = is_clause and any(word[-1] in ":]：】" for word in words[start : own[-2]])
        needed = _SHORTEST_SET_APART if is_signed or is_labelled else _SHORTEST_MESSAGE
        scale = _CHARACTERS_A_WORD if CHARACTER.search(text) else 1
        spelt = {bare(words[n]) for n in own if _LETTER.search(words[n])}
        # Typing errors are a text's own words too, but lie far apart.
        if len(spelt) >= scale * needed and np.median(np.diff(own)) <= _FARTHEST_APART:
            is_before = own[len(own) // 2] < start
            side = tuple(bare(words[n]) for n in own if (n < start) == is_before)
            messages[is_before].add(side)
    return max(map(len, messages.values()), default=0)


@lru_cache(maxsize=16)
def _own_words(*texts: str) -> list[tuple[list[str], list[int]]]:
    """Split some texts into words, and number those that at most half of the texts have."""
    split = [*map(WORD.findall, texts)]
    having = Counter(chain.from_iterable({*map(bare, words)} for words in split))
    return [
        (words, [n for n, word in enumerate(words) if having[bare(word)] <= len(texts) / 2])
        for words in split
    ]


def _is_break(word: str, following: str) -> bool:
    return unicodedata.category(word[-1])[0] in "PS" or "\n" in following


def _outside(boilerplate: Set[int], text: str, kind: int) -> NDArray[np.bool_]:
    """Mark the words of a text that are in none of its passages, or in none of its phrases."""
    words, length, runs = runs_of(text, kind)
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
