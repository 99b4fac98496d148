"""The cache of an encoder's outputs, each under the hash of its text, so that files share them."""

import hashlib
import logging
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from lnrc.data.cache import cache_folder
from lnrc.utils.progress_bar import progress_bar

Rows = NDArray[np.float32]

_AT_ONCE = 512

_log = logging.getLogger(__name__)


def cached_rows(key: str, texts: Sequence[str], encode: Callable[[list[str]], Rows]) -> Rows:
    """Return a row for each text. `encode`, which `key` identifies, gets only the new ones."""
    path = cache_folder() / "embeddings" / f"{key}.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Workers that start together wait for the first, and then find its rows.
        with FileLock(path.with_suffix(".lock")), closing(sqlite3.connect(path)) as cache:
            return _fill(cache, texts, encode)
    except (OSError, sqlite3.Error) as error:
        _log.warning("Cannot use %s (%s). Delete it, or set LNRC_CACHE elsewhere.", path, error)
    with closing(sqlite3.connect(":memory:")) as cache:
        return _fill(cache, texts, encode)


def _fill(
    cache: sqlite3.Connection, texts: Sequence[str], encode: Callable[[list[str]], Rows]
) -> Rows:
    cache.execute("CREATE TABLE IF NOT EXISTS encoded (hash BLOB PRIMARY KEY, row BLOB)")
    hashes = {text: hashlib.sha256(text.encode()).digest()[:16] for text in texts}

    def stored(text: str) -> tuple[bytes] | None:
        query = cache.execute("SELECT row FROM encoded WHERE hash = ?", [hashes[text]])
        return query.fetchone()  # type: ignore[no-any-return]

    new = sorted((text for text in hashes if not stored(text)), key=len)
    with progress_bar("Encoding", len(new)) as show:
        for start in range(0, len(new), _AT_ONCE):
            part = new[start : start + _AT_ONCE]
            rows = zip(map(hashes.get, part), map(np.ndarray.tobytes, encode(part)), strict=True)
            with cache:
                cache.executemany("INSERT INTO encoded VALUES (?, ?)", rows)
            show(start + len(part))
    content = b"".join(row for text in texts for row in stored(text) or ())
    return np.frombuffer(content, np.float32).reshape(len(texts), -1)
