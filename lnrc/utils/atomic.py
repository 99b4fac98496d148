"""Replacing files safely: only lnrc's own, and so that no reader ever finds a part of one."""

import errno
import os
import re
import shutil
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from lnrc.utils.digests import digest
from lnrc.utils.errors import InputError

PARTIAL = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that takes the place of `path` once it is whole and on the disk."""
    with _draft_of(path) as draft:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            draft.replace(path)
        except FileNotFoundError:
            # Another process has written the same path meanwhile, and has cleared up after it.
            if not path.exists():
                raise


@contextmanager
def replacing_folder(folder: Path, outdated: Container[str]) -> Iterator[Path]:
    """Yield a new folder that takes the place of `folder` once it is whole.

    Whatever the old one holds, other than the `outdated` names, is moved over.
    """
    folder = folder.resolve()
    old = folder.with_name(f".{folder.name}.{uuid4().hex}.old")
    with _draft_of(folder) as draft:
        draft.mkdir()
        yield draft
        if folder.exists():
            folder.rename(old)
        draft.rename(folder)
    if old.exists():
        for path in old.iterdir():
            if path.name not in outdated and not (folder / path.name).exists():
                path.rename(folder / path.name)
        shutil.rmtree(old)


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Yield a name to write under. Once that succeeds, the drafts of killed commands go too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    stem = f".{digest(path.name)}."
    drafts = [path.with_name(stem + uuid4().hex + PARTIAL)]
    try:
        yield drafts[0]
        drafts += path.parent.glob(f"{stem}*{PARTIAL}")
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        for draft in drafts:
            with suppress(OSError):
                (shutil.rmtree if draft.is_dir() else os.unlink)(draft)


def starts_with(path: Path, pattern: bytes) -> bool:
    """Whether a file exists, and its first bytes match a pattern: how lnrc knows its own output."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(pattern, file.read(10_000).replace(b"\0", b""), re.DOTALL | re.I))


def check_writable(path: Path) -> None:
    """Refuse an output that could not be written, before the work for it is done."""
    nearest = next(parent for parent in path.resolve().parents if parent.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {path}: {nearest} is not a writable folder.")


def write(path: Path, content: str | bytes) -> None:
    """Replace a file's content, with text as UTF-8."""
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
