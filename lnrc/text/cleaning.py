"""The thesis's text cleaning: one spelling for what English questions write in many ways."""

import re
import unicodedata

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"[’‘`]": "'",
        r"\b(what|who|where|when|why|how|that|there|it|he|she)'s\b": r"\1 is",
        r"\bcan't\b|\bcannot\b": "can not",
        r"\bwon't\b": "will not",
        r"n't\b": " not",
        r"'ve\b": " have",
        r"'re\b": " are",
        r"'ll\b": " will",
        r"'d\b": " would",
        r"'m\b": " am",
        r"'s\b": "",
        r"(?<=\d),(?=\d{3}\b)": "",
        r"\b(\d+)k\b": r"\g<1>000",
        r"%": " percent ",
        r"&": " and ",
        # Marks go, but for the point of a number and those in names such as c++ and c#.
        r"[^\w\s+#.]|\.(?!\d)": " ",
    }.items()
]


def clean(text: str) -> str:
    """Lower the case, spell contractions and thousands out, and drop the punctuation."""
    text = unicodedata.normalize("NFKC", text).lower()
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return " ".join(text.split())
