"""What kind of thing the values of a column are."""

import re
from collections.abc import Callable, Sequence

from lnrc.reading.labels import is_label, number

CODE = re.compile(r"[A-Za-z_#:./-]*\d[\w#:./-]*|[0-9a-f-]{16,}|\d+[:./-][\d :./TZ+-]+", re.ASCII)


def mostly(values: Sequence[str], kind: Callable[[str], bool]) -> bool:
    """Whether more than half of the values that are not empty are of a kind."""
    filled = [value for value in values if value]
    return sum(map(kind, filled)) > len(filled) / 2


def is_number(value: str) -> bool:
    """Whether a value is a finite number."""
    return number(value) is not None


def is_coded(value: str) -> bool:
    """Whether a value is a label, a number, a date or an id."""
    return is_label(value) or is_number(value) or bool(CODE.fullmatch(value))


def is_prose(value: str) -> bool:
    """Whether a value could be more than one word."""
    return " " in value or not value.isascii()


def are_categories(values: Sequence[str]) -> bool:
    """Whether a few short values repeat."""
    return len(set(values)) <= min(10, len(values) / 2) and max(map(len, values)) <= 30
