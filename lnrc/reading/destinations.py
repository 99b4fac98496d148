"""Checking where an output is to go, before the work for it is done."""

from pathlib import Path

from lnrc.reading.formats.containers import split_path
from lnrc.reading.formats.parts import find_parts
from lnrc.utils.atomic import check_writable
from lnrc.utils.errors import InputError

_FORMATS = {".gz", ".html", ".json", ".jsonl", ".parquet", ".tsv", ".xls", ".xlsx", ".zip"}


def checked_output(
    out: str | Path, inputs: list[object], *suffixes: str, flag: str = "--out"
) -> Path:
    """Refuse a folder, one of the `inputs`, or the suffix of a format other than `suffixes`."""
    target = Path(out).expanduser()
    if target.suffix.lower() in _FORMATS.difference(suffixes):
        raise InputError(f"{target} cannot be written in that format. Use {' or '.join(suffixes)}.")
    if target.is_dir():
        raise InputError(f"{target} is a folder. Give {flag} the name of a file.")
    paths = (Path(each).expanduser() for each in inputs if isinstance(each, str | Path))
    if target.resolve() in {split_path(p)[0].resolve() for own in paths for p in find_parts(own)}:
        raise InputError(f"{target} is the input. Give {flag} another name.")
    check_writable(target)
    return target
