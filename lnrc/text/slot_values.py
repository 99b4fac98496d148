"""What fills a slot of a template: which kind of value it is, and whether two values differ."""

import re
import string
from typing import Literal, get_args

from lnrc.text.runs import WORD

Kind = Literal["aside", "word", "tag", "number", "name"]
"""An *aside* stands apart from its sentence, as "Posted by Ann" does. A *tag* is a name or a number
that stands apart by itself, as "(64GB)" does."""
WEIGHT = get_args(Kind).index
"""Orders the kinds, from the slightest."""

# "C++" and "C#" are not "C".
_AROUND_A_WORD = string.whitespace + re.sub("[+#]", "", string.punctuation)
_OF_A_REPOST = re.compile(r"re|fwd?|fyi|icymi|update|repost|bump|urgent|help|breaking|solved|edit")
_NUMBER, _JOINING = re.compile(r"\d+"), re.compile(r"[-'’,]")
# The letters of the longest abbreviation, and of the shortest values with one typing error and two.
_ABBREVIATION, _ONE_ERROR, _TWO_ERRORS = 3, 4, 8


def plain(word: str) -> str:
    """Drop a word's capitals, and the spaces and punctuation around it."""
    return word.strip(_AROUND_A_WORD).lower()


def words_of(text: str) -> list[str]:
    """Split a text into `plain` words."""
    return [*map(plain, WORD.findall(text))]


def kind_of(written: list[str]) -> Kind:
    """Say what a value within a sentence is. Each word of a name has a capital."""
    if any(map(_NUMBER.search, written)):
        return "number"
    names = [word != word.lower() and not _OF_A_REPOST.fullmatch(plain(word)) for word in written]
    return "name" if all(names) else "word"


def differ(first: list[str], second: list[str]) -> bool:
    """Whether the `plain` words of two values differ by more than their spelling.

    Numbers must be the same. A part of a longer value may be cut short, as in "Mill Rd". A swapped,
    lost or added letter is one typing error, and another letter is two, as "Iran" is not "Iraq".
    """
    from nltk import edit_distance

    shared = {*first} & {*second}
    rests = ("".join(word for word in own if word not in shared) for own in (first, second))
    short, long = sorted((_JOINING.sub("", rest) for rest in rests), key=len)
    if _NUMBER.findall(short) != _NUMBER.findall(long):
        return True
    may_be_cut = shared and 1 < len(short) <= _ABBREVIATION
    if may_be_cut and re.match(".*".join(map(re.escape, short)), long):
        return False
    errors = (len(long) >= _ONE_ERROR) + (len(short) >= _TWO_ERRORS)
    return len({*short} ^ {*long}) > errors or edit_distance(short, long, 2, True) > errors
