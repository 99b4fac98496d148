"""What the values of a label column mean."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

from lnrc.config.dataset import ReadOptions
from lnrc.utils.errors import InputError, option

_POSITIVE = (
    "1|true|t|yes|y|pos|positive|dup|duplicated?|duplicates|paraphrases?|similar|equivalent|"
    "same(?:meaning|intent|question)?|match|matched|matching|是|对|真|正|正例|匹配|相似|相同|重复|一致|同义|等价"
)
_NEGATIVE = (
    "0|false|f|no|n|neg|negative|different(?:meaning|intent|question)?|distinct|dissimilar|"
    "unrelated|mismatch|否|错|假|负|负例|不同|"
    f"(?:not|non|no|un|不|非)(?!\\d)(?:{_POSITIVE})"
)
_NO_VERDICT = re.compile(
    r"|-1|[-–—?]|#?n/?a|nan|null|none|skip(ped)?|pending|ignored?|discarded|unlabell?ed"
)
_OPPOSITES = {frozenset("1"): "-1", frozenset("+"): "-"}
_MOST_STRAYS = 0.2
JUDGED = "judged no match", "judged match"
"""What `audit --cleaned` writes among classes or grades. They are 0 and 1 under any options."""


def number(value: str) -> float | None:
    """Read a finite number, with a decimal point or comma."""
    try:
        parsed = float(value.replace(",", ".").replace("−", "-").replace("_", "x"))
    except ValueError:
        return None
    return parsed if math.isfinite(parsed) else None


@lru_cache(maxsize=4096)
def _spelling(value: str) -> str:
    """Normalise a label, so that 1.0 equals "1", and Not_Duplicate equals "not duplicate"."""
    text = unicodedata.normalize("NFKC", value).lower().strip("\"' ").removeprefix("__label__")
    parsed = number(text)
    if parsed is not None:
        return f"{parsed + 0:.15g}"
    return re.sub(r"(?<=\w)[ _-]+(?=\w)", "", text)


def meaning(value: str) -> int | None:
    """Return 1 for a usual word for a match, 0 for one for a non-match, or None."""
    spelling = _spelling(value)
    if re.fullmatch(_POSITIVE, spelling):
        return 1
    return 0 if re.fullmatch(_NEGATIVE, spelling) else None


def is_label(value: str) -> bool:
    """Whether a value means yes or no."""
    return len(value) < 30 and meaning(value) is not None


def are_verdicts(values: list[str]) -> bool:
    """Whether a column holds both yes and no, or both acceptance and rejection, and little else."""
    of_review = {"acce": 1, "appr": 1, "reje": 0}
    said = [of_review.get(value[:4].lower(), meaning(value[:30])) for value in values if value]
    return {0, 1} <= {*said} and said.count(None) <= _MOST_STRAYS * len(said)


def is_label_or_sign(value: str) -> bool:
    """Whether a value means yes or no, or is the -1 of a column of ±1."""
    return is_label(value) or _spelling(value) == "-1"


def fit(values: list[str], options: ReadOptions) -> bool:
    """Whether a column holds the positive label, or scores on both sides of the threshold."""
    if options.threshold is not None:
        scores = [score for value in values if (score := _score(value)) is not None]
        return 2 * len(scores) > len(values) and min(scores) < options.threshold <= max(scores)
    return bool(options.positive_label) and any(
        is_among(value, options.positive_label) for value in values
    )


def _score(value: str) -> float | None:
    """Read a number, or the votes in favour from a tally such as (4, 6)."""
    tally = re.fullmatch(r"\((\d+), ?\d+\)", value)
    return number(tally[1] if tally else value)


def without_verdict(values: Collection[str], options: ReadOptions) -> set[str]:
    """Pick those of a column's values that say that a pair has no verdict, such as `skipped`.

    `none` does so only beside numbers, or beside both a yes and a no. Among other words, as in
    `duplicate, related, none`, it names a class.
    """
    marks = {value for value in values if _NO_VERDICT.fullmatch(_spelling(value))}
    others = [value for value in values if value not in marks]
    if any(_score(each) is None for each in others) and {*map(meaning, others)} != {0, 1}:
        marks = {value for value in marks if _spelling(value) != "none"}
    return {value for value in marks if not is_among(value, options.positive_label)}


def is_among(value: str, labels: Iterable[str]) -> bool:
    """Whether a value spells one of some labels."""
    return _spelling(value) in map(_spelling, labels)


def class_of(value: str, options: ReadOptions) -> int | str:
    """Return a value's label if the value alone tells it, and its normal spelling if not."""
    if options.threshold is not None and (score := _score(value)) is not None:
        return int(score >= options.threshold)
    if options.positive_label:
        return int(is_among(value, options.positive_label))
    return _spelling(value) if (label := meaning(value)) is None else label


def interpret_classes(
    counts: Counter[str], names: list[str], options: ReadOptions
) -> dict[str, int] | None:
    """Interpret labels that number the classes in `names`, unless an option speaks of numbers."""
    positive = options.positive_label or _match_among(names)
    by_number = options.threshold is not None or any(
        number(each) is not None for each in options.positive_label
    )
    if by_number or not names or (not positive and len(names) == 2):
        return interpret(counts, options)
    name_of = {str(index): name for index, name in enumerate(names) if str(index) in counts}
    named = Counter({name: counts[value] for value, name in name_of.items()})
    if any(is_among(name, positive) for name in names):
        return {value: int(is_among(name, positive)) for value, name in name_of.items()} or None
    meanings = interpret(named, options) or {}
    return {value: meanings[name] for value, name in name_of.items() if name in meanings} or None


def _match_among(names: list[str]) -> tuple[str, ...]:
    """Tell which of two classes is the match, if either name says so."""
    for name, other in (names, names[::-1]) if len(names) == 2 else ():
        is_negated = bool(re.fullmatch(f"no[nt]?{re.escape(_spelling(name))}", _spelling(other)))
        says = meaning(name), meaning(other)
        if says in ((1, 0), (1, None), (None, 0)) or (is_negated and says == (None, None)):
            return (name,)
    return ()


def interpret(counts: Counter[str], options: ReadOptions) -> dict[str, int] | None:
    """Map the values that are understood to labels. Returns None if the column has no labels."""
    unjudged = without_verdict(counts, options)
    given = [value for value in counts if value not in unjudged]
    if not given:
        return None
    if options.threshold is not None:
        scores = {value: score for value in counts if (score := _score(value)) is not None}
        if all(score < options.threshold for score in scores.values()):
            raise InputError(
                f"No label reaches {options.threshold:g}: they are {_list(counts)}. Correct "
                f"{option('threshold')}, or name the scores with {option('label_column')}."
            )
        return {value: int(score >= options.threshold) for value, score in scores.items()}
    # Beside 1 alone, -1 is the negative class and not a missing label. So is - beside +.
    opposite = _OPPOSITES.get(frozenset(map(_spelling, given)))
    signed = {value: 0 for value in counts if _spelling(value) == opposite}
    if positive := options.positive_label:
        if not any(is_among(value, positive) for value in given):
            raise InputError(
                f"No label is {' or '.join(map(repr, positive))}: they are {_list(counts)}. "
                f"Correct {option('positive_label')}."
            )
        return signed | {value: int(is_among(value, positive)) for value in given}
    known = {value: label for value in given if (label := meaning(value)) is not None}
    strays = sum(counts[value] for value in given if value not in known)
    if not known or strays > max(1, _MOST_STRAYS * counts.total()):
        fix = f"Name each one that means a match with {option('positive_label')}"
        if len(given) > 2 and sum(_score(value) is not None for value in given) > len(given) / 2:
            fix = f"For graded scores, give the lowest that is a match with {option('threshold')}"
        raise InputError(f"Its labels are {_list(counts)}, which is not yes and no. {fix}.")
    return signed | known


def _list(counts: Counter[str]) -> str:
    shown = ", ".join(repr(value[:30]) for value, _ in counts.most_common(6))
    return f"{shown} and {len(counts) - 6:,} more" if len(counts) > 6 else shown
