"""What the names of columns say about their roles."""

import re
import unicodedata

_TEXT = re.compile(
    r"(question|sentence|sent|text|query|string|str|title|seq|sequence|phrase|utterance|q|s|t|"
    r"句子?|问题|问句|文本|语句)s?(text)?|"
)
_SIDES = (
    ("1", "2"), ("a", "b"), ("one", "two"), ("left", "right"), ("first", "second"), ("l", "r"),
    ("x", "y"), ("一", "二"), ("0", "1"), ("", "2"), ("", "pair"),
)  # fmt: skip
_COUPLES = (
    ("premise", "hypothesis"), ("source", "target"), ("original", "paraphrase"),
    ("query", "candidate"), ("query", "title"), ("question", "answer"), ("anchor", "target"),
)  # fmt: skip
_LABEL = re.compile(
    r"(gold|true)?labels?|is(dup|duplicated?|paraphrase|similar|match|same)|duplicate|quality|"
    r"标签|是否.*"
)
_WEAK_LABEL = re.compile(
    r"target|class|y|gold|match|same|similar|paraphrase|dup|sim|similarity|(\w*)score|类别|相似度"
)
_ID = re.compile(r"(pair|test|row|example|gu|uu?)?id|编号|序号")
_WEAK_ID = re.compile(r"idx|index|row|no|unnamed0|indexlevel0|")


def normalise(name: str) -> str:
    """Keep the letters and digits of a name, in lower case."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


def text_couples(names: list[str]) -> list[tuple[int, int, bool]]:
    """Find columns whose names differ only by a side, and say if they are usual ones for texts."""
    plain = [normalise(_leaf(name)) for name in names]
    stems: dict[tuple[int, int], bool] = {}
    for first, name in enumerate(plain):
        partners = [(right, True) for left, right in _COUPLES if name == left]
        for left, right in _SIDES if name else ():
            if name.endswith(left):
                stem = name.removesuffix(left)
                partners.append((stem + right, bool(_TEXT.fullmatch(stem))))
            if left and name.startswith(left):
                stem = name.removeprefix(left)
                partners.append((right + stem, bool(_TEXT.fullmatch(stem))))
        for partner, usual in partners:
            for second in (index for index, other in enumerate(plain) if other == partner):
                stems[first, second] = stems.get((first, second), False) or usual
    return [(first, second, usual) for (first, second), usual in stems.items()]


def label_columns(names: list[str]) -> tuple[list[int], list[int]]:
    """Find the columns that are surely labels, and those that may be."""
    return _matching(_LABEL, names), _matching(_WEAK_LABEL, names)


def id_columns(names: list[str]) -> list[int]:
    """Find the columns that may name each pair, the likeliest first."""
    return _matching(_ID, names) + _matching(_WEAK_ID, names)


def _matching(pattern: re.Pattern[str], names: list[str]) -> list[int]:
    return [index for index, name in enumerate(names) if pattern.fullmatch(normalise(_leaf(name)))]


def _leaf(name: str) -> str:
    """Drop the objects that a column is nested in, and a remark such as "(0/1)"."""
    bare = re.sub(r"(?<=\S)\s*[(\[（].*[)\]）]$", "", name)
    match = re.search(r"[^.]+(\.\d+)?$", bare)
    return match[0] if match and not bare.lower().startswith("is.") else bare
