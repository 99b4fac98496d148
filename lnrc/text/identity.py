"""When two texts are the same text. Each rule gives the form that a text shares with its copies."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np

from lnrc.text.tokens import NEEDS_NO_SPACE
from lnrc.utils.arrays import Indices

_USUAL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_STOP = "[?!,;:]"
_IDLE_SPACE = re.compile(
    rf" (?:(?={NEEDS_NO_SPACE}|{_STOP}(?!\d)|\.$)|(?<={NEEDS_NO_SPACE} )|(?<={_STOP} )(?!\d))"
)


def composed(text: str) -> str:
    """Write each accented letter and Hangul syllable as one character (NFC)."""
    return unicodedata.normalize("NFC", text)


def same_text(text: str) -> str:
    """Drop what cannot change a meaning: Unicode form, width, idle spaces and idle capitals.

    Capitals are idle at the start of a sentence, in "I", and where all letters are capitals. So
    "Polish" within a sentence differs from "polish", as "10²" does from "102".
    """
    text = text if text.isascii() else composed(text).translate(_USUAL_WIDTH)
    text = _IDLE_SPACE.sub("", " ".join(text.split()))
    first, _, rest = text.partition(" ")
    if rest and text.isupper():
        return text.lower()
    if rest and not first[1:].isupper():
        text = text[0].lower() + text[1:]
    return text.replace(" I ", " i ")


def look_alike(text: str) -> str:
    """Also drop every capital, as the tokeniser does. Such texts must stay in one split."""
    return same_text(text).casefold()


def roughly(text: str) -> str:
    """Drop all spaces and capitals too, as raw rows are compared and as stored keys were made."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def text_identities(texts: Iterable[str], rule: Callable[[str], str] = same_text) -> Indices:
    """Give one number to all texts that a rule takes as the same."""
    numbers: dict[str, int] = {}
    return np.fromiter((numbers.setdefault(rule(t), len(numbers)) for t in texts), np.int64)
