"""What the names of columns say about their roles."""

import re
import unicodedata
from collections.abc import Iterable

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
    ("query", "candidate"), ("query", "title"), ("query", "passage"), ("query", "document"),
    ("question", "answer"), ("question", "sentence"), ("anchor", "target"),
    ("removed", "added"),
)  # fmt: skip
_PERSON = "annotator|rater|worker|judge|labell?er|coder|标注员|标注者"
_ROLES = {
    "label": r"(gold|true)?labels?|is(dup|duplicated?|paraphrase|similar|match|same)|duplicate|"
    r"标签|是否(匹配|相似|相同|重复|一致|同义|等价)",
    "possible label": r"target|class|y|gold|match|same|similar|paraphrase|dup|sim|similarity|"
    r"(\w*)score|quality|relation|\w*judge?ment|类别|相似度?|匹配|重复|结果",
    "negated label": r"(is)?(different|distinct|dissimilar|mismatch|"
    r"(not|non)(dup|para|sim|same|match).*)|是否不.+",
    "text": _TEXT.pattern,
    "sentence": rf"(?!title$)({_TEXT.pattern})",
    "id": r"(pair|test|row|example|gu|uu?)?id|编号|序号",
    "possible id": r"idx|index|row|no|unnamed0|indexlevel0|",
    "annotator": rf"({_PERSON})(id|name|email)?",
    "annotators": r"(annotator|rater|worker|judge|labell?er)(s|ids)",
    "vote": rf"({_PERSON}|vote|label|judge?ment|rating|annotation|ann|a|r)(\d+|[a-h])(label|vote)?|"
    rf"({_PERSON}|vote)(?!ids?$|s$|names?$|count|agree|conf)\w+",
    "votes": r"(all|raw)?(vote|label|annotation|judge?ment|rating|grade|answer)s",
}
ANY_LABEL, ANY_ID = ("label", "possible label"), ("id", "possible id")
_CANDIDATE = r"(text|passage|ctx|context|doc|document|sentence|question|example|sample)?s?\d*"
_QUERY_ROLES = {
    "query": re.compile(r"(anchor|query|question|q|sentence|text|premise)(text|sentence)?|sent0"),
    "match": re.compile(rf"{_CANDIDATE}pos(itive)?{_CANDIDATE}|sent1"),
    "non-match": re.compile(rf"{_CANDIDATE}(hard)?neg(ative)?{_CANDIDATE}"),
}
DOCCANO_COLUMNS = {"text", "label", "Comments"}


def names_a_text(name: str) -> bool:
    """Whether a name is one for a column of texts, such as `question` or `product_name`."""
    bare = normalise(leaf(name))
    is_usual = re.fullmatch(r"\w*(name|title|text)|description|subject|body|message|content", bare)
    return len(bare) > 1 and bool(_TEXT.fullmatch(bare) or (is_usual and len(name.split()) < 3))


def ends_like_an_id(name: str) -> bool:
    """Whether a name is one such as `Ticket ID`, which may also be that of another table's key."""
    return bool(re.search(r"(?i:(^|[\W_])(id|uuid|key|no|nr|number)\W*|#|编号)$|[a-z]I[dD]$", name))


def normalise(name: str) -> str:
    """Keep the letters and digits of a name, in lower case."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


def text_couples(names: list[str]) -> list[tuple[int, int, bool]]:
    """Find columns whose names differ only by a side, and say if they are usual ones for texts."""
    plain = [normalise(leaf(name)) for name in names]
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


def query_role(name: str) -> str | None:
    """Say whether a name is one for a `query`, for its `match` or for its `non-match`."""
    roles = (role for role, pattern in _QUERY_ROLES.items() if pattern.fullmatch(normalise(name)))
    return next(roles, None)


def made_distinct(names: Iterable[str], prefix: str, taken: Iterable[str] = ()) -> list[str]:
    """Put a prefix before each name until no earlier or `taken` one is the same, in any case."""
    lowered, found = {each.lower() for each in taken}, []
    for name in names:
        while name.lower() in lowered:
            name = prefix + name
        lowered.add(name.lower())
        found.append(name)
    return found


def columns_named(names: Iterable[str], *roles: str) -> list[str]:
    """Pick the names that are usual for any of some `_ROLES`, such as `rater_2` for a `vote`."""
    pattern = "|".join(_ROLES[role] for role in roles)
    return [name for name in names if re.fullmatch(pattern, normalise(leaf(name)))]


def leaf(name: str) -> str:
    """Return a column's own name, without its JSON path or a remark such as "(0/1)"."""
    bare = re.sub(r"(?<=\S)\s*[(\[（].*[)\]）]$", "", name)
    match = re.search(r"[^.]+(\.\d+)?$", re.sub(r"^(INPUT|OUTPUT):", "", bare))
    return match[0] if match and not bare.lower().startswith("is.") else bare
