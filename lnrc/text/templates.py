"""Sentences that many texts of a list repeat with another name, place or number filled in.

"What is the food like in Peru?" and "… in Laos?" are near copies, and stand out from the rest of a
list as duplicates would. What gives them away is that many others fill the same slot differently.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice
from statistics import mode

from lnrc.text.runs import PHRASE, WORD, count_runs, places_of, runs_of
from lnrc.text.slot_values import WEIGHT, Kind, differ, kind_of, plain, words_of

_FEWEST_VALUES, _NO_SYNONYMS, _FEWEST_IN_A_CLAUSE = 4, 8, 4
# A slot for names or numbers makes a template of fewer words than any other does.
_FEWEST_AROUND_A_NAME, _FEWEST_WORDS = 3, 5
# A text follows a template if it has this share of its words, and they are this share of its own.
_OF_TEMPLATE, _OF_TEXT = 0.8, 0.6
# Of those texts, more than these shares have a fixed word, have a usual word, and fill a slot.
_FIXED, _USUAL, _FILLED = 0.75, 0.4, 0.9
# Unlike frames have less than this share of the shorter one's words in common.
_UNLIKE = 0.4
_OF_A_REPOST = {"re", "fw", "fwd", "fyi", "icymi", "update", "repost", "bump", "urgent", "breaking"}
_CLAUSE_END = re.compile(r"[.:](?!\w)|\s[-–—]+\s|[!?;|\n。！？：；]")
_BRACKETED = re.compile(r"[(\[（【][^()\[\]（）【】]*[)\]）】]")


@dataclass(frozen=True)
class Template:
    """The `fixed` words of some texts. Each of the `slots` is named by the fixed word before it.

    Many of the texts have the `usual` words too, such as "in" or "near". These are no part of a
    value, unless it has no other.
    """

    fixed: Set[str]
    usual: Set[str] = frozenset()
    slots: tuple[tuple[str, Kind], ...] = ()

    def fits(self, words: list[str]) -> bool:
        """Whether a text's words are mostly this template's."""
        shared = len(self.fixed & {*words})
        return shared >= max(_OF_TEMPLATE * len(self.fixed), _OF_TEXT * len({*words}))

    def values(self, words: list[str]) -> dict[str, list[str]]:
        """Return a text's other words, by the last fixed word before them that it has once."""
        found, before, counts = defaultdict[str, list[str]](list), "", Counter(words)
        for word in words:
            if word in self.fixed and counts[word] == 1:
                before = word
            elif word not in self.fixed and word not in _OF_A_REPOST:
                found[before].append(word)
        for value in found.values():
            value[:] = [word for word in value if word not in self.usual] or value
        return found

    def kind_of(self, value: list[str], text: str) -> Kind:
        """Say what a text's value is, by how it is written and by the clause that it is in."""
        clauses = [*_CLAUSE_END.split(_BRACKETED.sub(" ", text)), *_BRACKETED.findall(text)]
        clause = max(clauses, key=lambda own: len({*value} & {*words_of(own)}))
        kind = kind_of([word for word in WORD.findall(clause) if plain(word) in value])
        beside = len(self.fixed & {*words_of(clause)})
        if beside >= min(_FEWEST_IN_A_CLAUSE, len(self.fixed)):
            return kind
        return "aside" if beside or kind == "word" else "tag"


Templates = dict[int, tuple[Template, ...]]
"""Templates, by the hash of each short run of words that leads to them."""


def find_templates(texts: list[str]) -> Templates:
    """Find the templates that a list's texts follow."""
    texts, templates_of = [*dict.fromkeys(texts)], cache(_templates)
    places = places_of(texts, PHRASE, count_runs(texts, PHRASE, _FEWEST_VALUES).keys())
    found = ((run, templates_of(*(text for text, _ in own))) for run, own in places.items())
    return {run: templates for run, templates in found if templates}


def followed(templates: Templates, text: str) -> tuple[Template, ...]:
    """Return the templates that a text follows."""
    runs = runs_of(text, PHRASE)[2] if templates else []
    having = {template for run in runs for template in templates.get(run, ())}
    words = words_of(text) if having else []
    return tuple(template for template in having if template.fits(words))


def difference(templates: tuple[Template, ...], first: str, second: str) -> Kind | None:
    """Return the weightiest kind of slot, in any of these templates, that two texts differ in."""
    if not templates:
        return None
    a, b, found = words_of(first), words_of(second), list[Kind]()
    for template in {each for each in templates if each.fits(a) and each.fits(b)}:
        of_a, of_b = template.values(a), template.values(b)
        # If one text lacks a fixed word, a value may only have moved to another slot.
        aligned = [w for w in a if w in template.fixed] == [w for w in b if w in template.fixed]
        for slot, kind in template.slots:
            own, other = {*of_a[slot]}, {*of_b[slot]}
            has_moved = not aligned and (own <= {*b} or other <= {*a})
            if not own or not other or own == other or has_moved:
                continue
            if own < other or other < own:
                # "South Sudan" is not "Sudan", but "Acme Ltd" is "Acme".
                found += [] if kind == "word" else [min(kind, "word", key=WEIGHT)]
            elif differ(of_a[slot], of_b[slot]):
                found.append(kind)
    return max(found, key=WEIGHT, default=None)


def difference_alone(first: str, second: str) -> Kind | None:
    """Return the `difference` of two texts, taking the words that they share for a template."""
    a, b = words_of(first), words_of(second)
    template, slots = Template(frozenset(a) & {*b}), dict[str, Kind]()
    of_a, of_b = template.values(a), template.values(b)
    for slot in of_a.keys() & of_b.keys() if len(template.fixed) >= _FEWEST_AROUND_A_NAME else ():
        kinds = template.kind_of(of_a[slot], first), template.kind_of(of_b[slot], second)
        slots[slot] = min(kinds, key=WEIGHT)
    return difference((replace(template, slots=(*slots.items(),)),), first, second)


def frame_of(templates: tuple[Template, ...], text: str) -> str:
    """Return a text without its values for these templates' slots."""
    if not templates:
        return text
    words = words_of(text)
    values = {w for each in templates for slot, _ in each.slots for w in each.values(words)[slot]}
    return "".join(word for word in WORD.findall(text) if plain(word) not in values) or text


def are_unlike(first: str, second: str) -> bool:
    """Whether two frames share few words, so that they hardly say the same in another way."""
    a, b = {*words_of(first)}, {*words_of(second)}
    return len(a & b) < _UNLIKE * min(len(a), len(b))


def _templates(*having_a_run: str) -> tuple[Template, ...]:
    """Find the template that most of some texts follow, then that of the rest, and so on."""
    words, found = {text: words_of(text) for text in having_a_run}, list[Template]()
    while (template := _template(words)) and any(map(template.fits, words.values())):
        found.append(template)
        words = {text: own for text, own in words.items() if not template.fits(own)}
    return tuple(found)


def _template(words: dict[str, list[str]]) -> Template | None:
    """Find the template that most of some texts follow, if they fill a slot of it in many ways."""
    rough = Template(_common(words, 0.5))
    words = {text: own for text, own in words.items() if rough.fits(own)}
    template = Template(_common(words, _FIXED), _common(words, _USUAL))
    if len(words) < _FEWEST_VALUES or len(template.fixed) < _FEWEST_AROUND_A_NAME:
        return None
    whole = {text: template.values(own) for text, own in words.items() if template.fixed <= {*own}}
    slots = dict[str, Kind]()
    for slot, count in Counter(chain(*whole.values())).items():
        filled = {text: values[slot] for text, values in whole.items() if slot in values}
        if count > _FILLED * len(whole) and _vary([*filled.values()], _FEWEST_VALUES):
            kind = mode(map(template.kind_of, filled.values(), filled))
            slots[slot] = "name" if kind == "word" and _are_things([*filled.values()]) else kind
    # Paraphrases vary in one place too, but most of them also vary elsewhere.
    exact = sum(
        all(slot in slots or template.usual >= {*value} for slot, value in values.items())
        for values in whole.values()
    )
    is_long = len(template.fixed) >= _FEWEST_WORDS or {"name", "number"} & {*slots.values()}
    is_template = slots and is_long and exact >= len(words) / 2
    return replace(template, slots=(*slots.items(),)) if is_template else None


def _are_things(values: list[list[str]]) -> bool:
    """Whether a slot holds more single words than any word has synonyms."""
    single = [value for value in values if len(value) == 1]
    return len(single) > _FIXED * len(values) and _vary(single, _NO_SYNONYMS)


def _vary(values: list[list[str]], fewest: int) -> bool:
    """Whether there are so many values, not counting those that spell an earlier one again."""
    new = (value for n, value in enumerate(values) if all(differ(value, v) for v in values[:n]))
    return len([*islice(new, fewest)]) == fewest


def _common(words: dict[str, list[str]], share: float) -> frozenset[str]:
    """Return the words that more than a share of some texts have."""
    having = Counter(chain.from_iterable(map(set, words.values())))
    return frozenset(word for word, count in having.items() if count > share * len(words))
