"""Sentences that many texts of a list repeat with another name, place or number filled in.

"What is the food like in Peru?" and "… in Laos?" are near copies, and stand out from the rest of a
list as duplicates would. What gives them away is that many others fill the same slot differently.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cache
from itertools import chain
from typing import Literal, get_args

from lnrc.text.runs import PHRASE, WORD, bare, bare_words, count_runs, places_of, runs_of

Difference = Literal["aside", "word", "number", "name"]
"""What two texts differ in, the slightest first. An *aside* stands apart, as "Posted by Ann"."""
_weight = get_args(Difference).index

_FEWEST_VALUES, _FEWEST_WORDS, _FEWEST_IN_A_CLAUSE = 4, 5, 4
# A text follows a template if it has this share of its words, and they are this share of its own.
_OF_TEMPLATE, _OF_TEXT = 0.8, 0.6
# Of those texts, more than these shares have a fixed word, have a usual word, and fill a slot.
_FIXED, _USUAL, _FILLED = 0.75, 0.4, 0.9
# Two spellings of a value are at least this alike, by `difflib`'s ratio, or one is this short.
_MISSPELT, _ABBREVIATION = 0.8, 3
_DIGIT = re.compile(r"\d")
_CLAUSE_END = re.compile(r"[.:](?!\w)|\s[-–—]+\s|[!?;|()\[\]\n。！？：；（）【】]")


@dataclass(frozen=True)
class Template:
    """The `fixed` words of some texts. Each of the `slots` is named by the fixed word before it.

    The `usual` words are no values, though only some of the texts have them, as "in" and "near".
    """

    fixed: Set[str]
    usual: Set[str] = frozenset()
    slots: Set[str] = frozenset()

    def fits(self, words: list[str]) -> bool:
        """Whether a text's words are mostly this template's."""
        shared = len(self.fixed & {*words})
        return shared >= max(_OF_TEMPLATE * len(self.fixed), _OF_TEXT * len({*words}))

    def values(self, words: list[str]) -> dict[str, list[str]]:
        """Return a text's own words, by the fixed word before them."""
        found, before = defaultdict[str, list[str]](list), ""
        for word in words:
            if word in self.fixed:
                before = word
            elif word not in self.usual:
                found[before].append(word)
        return found

    def kind_of(self, value: list[str], text: str) -> Difference:
        """Say what a text's value is. Within a sentence, a capital marks a name."""
        kinds: list[Difference] = ["aside"]
        for clause in _CLAUSE_END.split(text):
            if len(self.fixed & {*bare_words(clause)}) >= _FEWEST_IN_A_CLAUSE:
                for n, word in enumerate(WORD.findall(clause)):
                    if bare(word) in value:
                        is_name = n > 0 and word != word.lower()
                        kinds += [
                            "number" if _DIGIT.search(word) else "name" if is_name else "word"
                        ]
        return max(kinds, key=_weight)


Templates = dict[int, Template]
"""Templates, by the hash of each short run of words that leads to one."""


def find_templates(texts: list[str]) -> Templates:
    """Find the templates that a list's texts follow."""
    texts, template_of = [*dict.fromkeys(texts)], cache(_template)
    places = places_of(texts, PHRASE, count_runs(texts, PHRASE, _FEWEST_VALUES).keys())
    found = ((run, template_of(*(text for text, _ in own))) for run, own in places.items())
    return {run: template for run, template in found if template}


def followed(templates: Templates, text: str) -> tuple[Template, ...]:
    """Return the templates that a text follows."""
    having = {*filter(None, map(templates.get, runs_of(text, PHRASE)[2] if templates else ()))}
    return tuple(template for template in having if template.fits(bare_words(text)))


def difference(templates: tuple[Template, ...], first: str, second: str) -> Difference | None:
    """Say whether two texts have different values in one slot of these templates, and what kind."""
    if not templates:
        return None
    a, b, found = bare_words(first), bare_words(second), list[Difference]()
    for template in {each for each in templates if each.fits(a) and each.fits(b)}:
        of_a, of_b = template.values(a), template.values(b)
        for slot in template.slots:
            own, other = (
                [w for w in of_a[slot] if w not in b],
                [w for w in of_b[slot] if w not in a],
            )
            if own and other and not _are_spellings(own, other):
                kinds = template.kind_of(own, first), template.kind_of(other, second)
                found.append(min(kinds, key=_weight))
    return max(found, key=_weight, default=None)


def _template(*written: str) -> Template | None:
    """Find the template that most of some texts follow, if they fill a slot of it in many ways."""
    texts = [*map(bare_words, written)]
    texts = [*filter(Template(_words_of(texts, 0.5)).fits, texts)]
    if len(texts) < _FEWEST_VALUES or len(fixed := _words_of(texts, _FIXED)) < _FEWEST_WORDS:
        return None
    template = Template(fixed, _words_of(texts, _USUAL))
    whole = [template.values(text) for text in texts if fixed <= {*text}]
    filled = (slot for slot, n in Counter(chain(*whole)).items() if n > _FILLED * len(whole))
    slots = frozenset(slot for slot in filled if _vary(own[slot] for own in whole if slot in own))
    # Paraphrases vary in one place too, but most of them also vary elsewhere.
    exact = sum(own.keys() == slots for own in whole)
    return replace(template, slots=slots) if slots and exact >= len(texts) / 2 else None


def _vary(values: Iterable[list[str]]) -> bool:
    """Whether there are enough values, not counting those that spell an earlier one again."""
    seen, count = list[list[str]](), 0
    for value in values:
        count += not any(_are_spellings(value, earlier) for earlier in seen)
        if count == _FEWEST_VALUES:
            return True
        seen.append(value)
    return False


def _words_of(texts: list[list[str]], share: float) -> frozenset[str]:
    """Return the words that more than a share of some texts have."""
    having = Counter(chain.from_iterable(map(set, texts)))
    return frozenset(word for word, count in having.items() if count > share * len(texts))


def _are_spellings(first: list[str], second: list[str]) -> bool:
    """Whether two values are one, misspelt or cut short as "Rd" is. Their digits must agree."""
    short, long = sorted(map("".join, (first, second)), key=lambda value: (len(value), value))
    if _DIGIT.findall(short) != _DIGIT.findall(long):
        return False
    is_cut = len(short) <= _ABBREVIATION and re.match(".*".join(map(re.escape, short)), long)
    return bool(is_cut) or SequenceMatcher(None, short, long).ratio() >= _MISSPELT
