"""Checking where an output is to go, before the work for it is done."""

from pathlib import Path

from lnrc.auditing.cleaned import SUFFIXES
from lnrc.reading.formats.containers import split_path
from lnrc.reading.formats.opening import Readable
from lnrc.reading.formats.parts import find_parts
from lnrc.utils.atomic import check_writable
from lnrc.utils.errors import InputError

_OTHER_FORMATS = {".gz", ".html", ".json", ".jsonl", ".parquet", ".tsv", ".xls", ".xlsx", ".zip"}


def table_target(out: str | Path, source: Readable, *suffixes: str) -> Path:
    """Check the `out` of an audit or of predictions. A name with no known suffix gets CSV."""
    target = Path(out).expanduser()
    if target.suffix.lower() in _OTHER_FORMATS.difference(suffixes):
        raise InputError(f"{target} cannot be written in that format. Use {' or '.join(suffixes)}.")
    return _checked(target, source, "--out")


def cleaned_target(out: str | Path, source: Readable, *reviews: Readable | None) -> Path:
    """Check an audit's `cleaned`, which may replace neither the input nor a review."""

    target = Path(out).expanduser()
    if target.suffix.lower() not in SUFFIXES:
        raise InputError(f"Give --cleaned a name that ends in one of {', '.join(SUFFIXES)}.")
    if any(isinstance(each, Path) and each.resolve() == target.resolve() for each in reviews):
        raise InputError(f"{target} holds the audit or its review. Give --cleaned another name.")
    return _checked(target, source, "--cleaned")


def _checked(target: Path, source: Readable, flag: str) -> Path:

    if target.is_dir():
        raise InputError(f"{target} is a folder. Give {flag} the name of a file.")
    parts = find_parts(source) if isinstance(source, Path) else []
    if target.resolve() in {split_path(part)[0].resolve() for part in parts}:
        raise InputError(f"{target} is the input. Give {flag} another name.")
    check_writable(target)
    return target
