"""What fills a slot of a template: which kind of value it is, and whether two values differ."""

import re
import string
from typing import Literal, get_args

from sklearn.feature_extraction.text import strip_accents_unicode

from lnrc.text.runs import WORD

Kind = Literal["aside", "word", "tag", "number", "name"]
"""An *aside* stands apart from its sentence, as "Posted by Ann" does. A *tag* is a name or a number
that stands apart by itself, as "(64GB)" does."""
WEIGHT = get_args(Kind).index
"""Orders the kinds, from the slightest."""

# "C++" and "C#" are not "C".
_AROUND_A_WORD = string.whitespace + re.sub("[+#]", "", string.punctuation) + "“”„‘’«»¿¡…。，？！"
_DIGIT, _JOINING = re.compile(r"\d"), re.compile(r"[-'’](?!\d)|,(?=\d{3}(?!\d))")
# The letters of an abbreviation at most, and of the values that may have one typing error, or two.
_ABBREVIATION, _ONE_ERROR, _TWO_ERRORS = 3, range(4, 40), range(8, 40)


def plain(word: str) -> str:
    """Drop a word's capitals, and the spaces and punctuation around it, but not a number's sign."""
    core = word.strip(_AROUND_A_WORD)
    sign = word.partition(core)[0][-1:] if core[:1].isdigit() else ""
    return (sign + core if sign in "-." else core).lower()


def words_of(text: str) -> list[str]:
    """Split a text into `plain` words."""
    return [*map(plain, WORD.findall(text))]


def kind_of(written: list[str]) -> Kind:
    """Say what a value within a sentence is. Each word of a name has a capital."""
    if any(map(_DIGIT.search, written)):
        return "number"
    return "name" if all(word != word.lower() for word in written) else "word"


def differ(first: list[str], second: list[str]) -> bool:
    """Whether the `plain` words of two values differ by more than their spelling.

    Numbers must be the same. A part of a longer value may be cut short, as in "Mill Rd". A swapped,
    lost or added letter is one typing error, and another letter is two, as "Iran" is not "Iraq".
    """
    from nltk import edit_distance

    shared = {*first} & {*second}
    rests = ("".join(word for word in own if word not in shared) for own in (first, second))
    folded: list[str] = [strip_accents_unicode(_JOINING.sub("", rest)) for rest in rests]
    short, long = sorted(folded, key=len)
    if _DIGIT.search(short + long):
        return short != long
    may_be_cut = shared and 1 < len(short) <= _ABBREVIATION
    if may_be_cut and re.match(".*".join(map(re.escape, short)), long):
        return False
    errors = (len(long) in _ONE_ERROR) + (len(short) in _TWO_ERRORS)
    if not errors or len({*short} ^ {*long}) > errors or len(long) - len(short) > errors:
        return short != long
    return bool(edit_distance(short, long, 2, transpositions=True) > errors)
