"""The errors that a user can act on. Each message names the cause and the fix."""

import traceback
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

PLUG_IN_FILES: set[str] = set()
"""The source files of the plug-ins that are loaded, which `explain` points into."""


class LnrcError(Exception):
    """A failure that is explained in full by its message, so it needs no traceback."""


class InputError(LnrcError):
    """A spec, an option or a file is wrong."""


class DamagedRecordError(LnrcError):
    """A file of a sweep folder cannot be read back."""


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put a file's or an option's name before the message of any `InputError` of a block."""
    try:
        yield
    except InputError as error:
        error.args = (f"{subject}: {str(error).removeprefix(f'{subject}/')}",)
        raise


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Return the error message for an unknown name, with the nearest valid one if any is close."""
    choices = list(known)
    nearest = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    options = f"Choose from: {', '.join(choices)}." if choices else "There is none to set."
    return f"Unknown {kind} {name!r}.{hint} {options}"


def repeated(names: Iterable[str]) -> str | None:
    """Return an error message if a name occurs more than once."""
    faults = (f"{name!r} is listed {n} times." for name, n in Counter(names).items() if n > 1)
    return next(faults, None)


def option(key: str) -> str:
    """Spell a data set's option for a message, both as a flag and as a key of a spec."""
    return f"--{key.replace('_', '-')} (`{key}` in a spec)"


def explain(error: BaseException) -> str:
    """Describe any error in one line, with the last line of a plug-in that it came through."""
    first_line = str(error).strip().partition("\n")[0]
    if isinstance(error, LnrcError):
        return first_line
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in PLUG_IN_FILES]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    if isinstance(error, SystemExit):
        return f"It called sys.exit({error.code!r}){place}"
    return f"{type(error).__name__}: {first_line}{place}"
