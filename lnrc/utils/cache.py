"""The user's cache of arrays and digests. An entry's name hashes all that decides it."""

import logging
import os
import zipfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from lnrc.utils.arrays import Arrays
from lnrc.utils.atomic import replacing
from lnrc.utils.digests import digest, digest_file

_LARGE_FILE = 2**28
_log = logging.getLogger(__name__)


def cache_folder() -> Path:
    """Locate the cache, which is safe to delete."""
    return Path(os.environ.get("LNRC_CACHE") or user_cache_path("lnrc"))


def read_arrays(path: Path) -> Arrays:
    """Read an .npz file, checking its sums. Raises `OSError` or `ValueError` if it is damaged."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return dict(arrays)
    except (zipfile.BadZipFile, EOFError) as error:
        raise ValueError(str(error)) from error


def write_arrays(path: Path, arrays: Arrays) -> None:
    """Replace an .npz file."""
    with replacing(path) as file:
        # NumPy 2.1 has no `allow_pickle` here, and would store it as an array.
        np.savez(file, **arrays)  # type: ignore[arg-type]


def cached(
    kind: str, recipe: object, compute: Callable[[], Arrays], afresh: bool = False
) -> Arrays:
    """Return the arrays of a recipe, computing them if they are absent or damaged, or `afresh`.

    The workers of a node ask at the same moment, so one computes while the others wait.
    """
    path = cache_folder() / kind / f"{digest(recipe)}.npz"
    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):  # The folder is read-only, or has no locks.
            stack.enter_context(FileLock(cache_folder() / "locks" / path.stem))
            if afresh:
                path.unlink()
        with suppress(OSError, ValueError):
            return read_arrays(path)
        arrays = compute()
        try:
            write_arrays(path, arrays)
        except OSError as error:
            _log.warning(
                "Cannot cache the %s (%s). Set LNRC_CACHE to a writable folder.", kind, error
            )
        return arrays


@cache
def code_digest() -> str:
    """Hash lnrc's own source, for the recipe of an entry that any change to it may outdate."""
    return digest([digest_file(path) for path in sorted(Path(__file__).parents[1].rglob("*.py"))])


def cached_digest(file: Path) -> str:
    """Hash a file, and again only when its size or dates change. A large one's hash is stored."""
    status = file.stat()
    stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _digest_at(file.resolve(), stamp, is_large=status.st_size >= _LARGE_FILE)


@lru_cache(maxsize=1024)
def _digest_at(file: Path, stamp: tuple[int, ...], is_large: bool) -> str:
    if not is_large:
        return digest_file(file)
    entry = cached("digests", [str(file), *stamp], lambda: {"of": np.array(digest_file(file))})
    return str(entry["of"])
