"""The errors that a user can act on. Each message names the cause and the fix."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches


class LnrcError(Exception):
    """A failure that is explained in full by its message, so it needs no traceback."""


class InputError(LnrcError):
    """A spec, an option or a file is wrong."""


class DamagedRecordError(LnrcError):
    """A file of a sweep folder cannot be read back."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Word the refusal of a name, with the nearest valid one if it looks like a slip."""
    choices = list(known)
    nearest = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    options = f"Choose from: {', '.join(choices)}." if choices else "There is none to set."
    return f"Unknown {kind} {name!r}.{hint} {options}"


def repeated(names: Iterable[str]) -> str | None:
    """Word the fault if a name occurs more than once."""
    faults = (f"{name!r} is listed {n} times." for name, n in Counter(names).items() if n > 1)
    return next(faults, None)


def option(key: str) -> str:
    """Name a data set's key as both the command line and a spec spell it."""
    return f"--{key.replace('_', '-')} (`{key}` in a spec)"
