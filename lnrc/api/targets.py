"""Checking where an output is to go, before the work for it is done."""

from pathlib import Path
from typing import TYPE_CHECKING

from lnrc.utils.atomic import check_writable
from lnrc.utils.errors import InputError

if TYPE_CHECKING:
    from lnrc.data.readers.formats import Readable

_OTHER_FORMATS = {".gz", ".html", ".json", ".jsonl", ".parquet", ".tsv", ".xls", ".xlsx", ".zip"}


def table_target(out: str | Path, source: "Readable", *suffixes: str) -> Path:
    """Check the `out` of an audit or of predictions. A name with no known suffix gets CSV."""
    target = Path(out).expanduser()
    if target.suffix.lower() in _OTHER_FORMATS.difference(suffixes):
        raise InputError(f"{target} cannot be written in that format. Use {' or '.join(suffixes)}.")
    return _checked(target, source, "--out")


def cleaned_target(out: str | Path, source: "Readable", *reviews: "Readable | None") -> Path:
    """Check an audit's `cleaned`, which may replace neither the input nor a review."""
    from lnrc.auditing.cleaned import SUFFIXES

    target = Path(out).expanduser()
    if target.suffix.lower() not in SUFFIXES:
        raise InputError(f"Give --cleaned a name that ends in one of {', '.join(SUFFIXES)}.")
    if any(isinstance(each, Path) and each.resolve() == target.resolve() for each in reviews):
        raise InputError(f"{target} holds the audit or its review. Give --cleaned another name.")
    return _checked(target, source, "--cleaned")


def default_target(name: str) -> Path:
    """Return a command's default output, unless it exists: only what a user names is replaced."""
    if (target := Path(name)).exists() and not (target.is_dir() and not any(target.iterdir())):
        raise InputError(f"{name} exists. To replace it, give --out {name}, or else another name.")
    return target


def _checked(target: Path, source: "Readable", flag: str) -> Path:
    from lnrc.data.readers.containers import split_path
    from lnrc.data.readers.parts import find_parts

    if target.is_dir():
        raise InputError(f"{target} is a folder. Give {flag} the name of a file.")
    parts = find_parts(source) if isinstance(source, Path) else []
    if target.resolve() in {split_path(part)[0].resolve() for part in parts}:
        raise InputError(f"{target} is the input. Give {flag} another name.")
    check_writable(target)
    return target
