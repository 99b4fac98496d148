"""Opening a file through its compression and archives.

A path may go on into its file, as in `glue.zip/train.tsv`, `book.xlsx/May` or `all.json/dev`.
"""

import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import fsspec

from lnrc.reading.formats import limits
from lnrc.utils.errors import InputError, about

# The first bytes of each compression and archive, by its name in fsspec.
_PACKINGS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9]1AY",
    "xz": rb"\xfd7zXZ",
    "zip": rb"PK\x03\x04|PK\x05\x06",
    "tar": rb"(?s)(?=.{0,99}\0).{257}ustar[\0 ]",
}
# An element with an attribute or a child, unless it is markup that a text may well start with.
_ELEMENT = rb'(?!(p|div|span|[abiu]|h\d|em|strong|img)\b)[a-z][^<>]*(="|>\s*<)'
_XML = rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!--|!doctype|" + _ELEMENT + b")"
_UNREADABLE = {
    rb"\xd0\xcf\x11\xe0": "an .xls or an encrypted workbook. Save it as .xlsx or CSV",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "a 7z, RAR or Zstandard file. Unpack it first",
    rb"\xba\x16\x4f\x2f": "a fastText model. Give the .vec file that comes with it",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the real file with `git lfs pull`",
    rb"(?is)\s*(<\?xml.*)?<(!doctype html|html)": "HTML. If it was downloaded, fetch the raw file",
    _XML: "XML. Convert it to CSV, with two texts and a label in a row",
    rb"%PDF-": "a PDF. Give the data as CSV",
}
_LARGE = 64 * 2**20
_NOT_DATA = re.compile(r"(?i)(^|/)(\.[^/]|__MACOSX/|readme|licen[cs]e)")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


class SeveralMembersError(InputError):
    """An archive holds several files, and the path does not say which is meant."""

    def __init__(self, names: list[str], file: Path) -> None:
        listed = ", ".join(names[:12]) + (", …" if len(names) > 12 else "")
        super().__init__(f"It holds {listed}. Name one in the path, as in {file / names[0]}.")
        self.names = names


@dataclass(frozen=True)
class Unpacked:
    """The innermost content of a file."""

    stream: "io.BufferedReader[Any]"
    layers: list[str]
    """What was unpacked, from the outside in."""
    part: str
    """The rest of the path, if the content is a workbook or a JSON object."""
    packed_size: int
    packed_position: Callable[[], int]


def split_path(path: Path) -> tuple[Path, str]:
    """Split a path into the file on the disk and the member within that file."""
    for file in (path, *path.parents):
        if file.is_file():
            return file, "/".join(path.parts[len(file.parts) :])
    problem = (
        "is a folder. Name a file in it" if path.is_dir() else "does not exist. Check the path"
    )
    raise InputError(f"{path} {problem}.")


@contextmanager
def unpacked(path: Path, limit: int) -> Iterator[Unpacked]:
    """Open a file as a stream. Any `InputError` raised while it is read gets the path in front."""
    (file, member), is_held = split_path(path), limit == limits.PAIR_BYTES
    try:
        with about(path), file.open("rb") as raw, ExitStack() as stack:
            size = file.stat().st_size
            stream, layers, part = _unwrap(raw, file, member, stack)
            if not layers:
                limits.check_size(size, size, limit)
            # Pairs are held in memory, so a large file's size is known before most of it is read.
            measure = partial(_measure, file, member, limit) if layers and is_held else None
            limited = io.BufferedReader(_Limited(stream, raw.tell, limit, measure), 2**20)
            yield Unpacked(limited, layers, part, size, raw.tell)
    except PermissionError:
        raise InputError(f"{path}: You have no permission to read it.") from None
    except _DAMAGE as error:
        raise InputError(f"{path}: It is damaged or cut short ({error}). Get it again.") from None


def _measure(file: Path, member: str, limit: int) -> None:
    """Unpack a file to its end and keep nothing, to refuse it if it is past a limit."""
    with file.open("rb") as raw, ExitStack() as stack:
        stream = _Limited(_unwrap(raw, file, member, stack)[0], raw.tell, limit)
        while stream.read(2**20):
            pass


def _unwrap(
    stream: IO[bytes], file: Path, member: str, stack: ExitStack
) -> tuple[IO[bytes], list[str], str]:
    layers: list[str] = []
    while len(layers) <= limits.ARCHIVE_DEPTH:
        start = stream.read(512)
        stream.seek(0)
        packing = next((name for name, magic in _PACKINGS.items() if re.match(magic, start)), None)
        if packing in ("zip", "tar"):
            # Listing a tar file unpacks it, so that too is held to the limits.
            whole = _Limited(stream, lambda: file.stat().st_size, limits.VECTOR_BYTES)
            archive = fsspec.filesystem(packing, fo=whole)
            if archive.exists("xl/workbook.xml"):
                stream.seek(0)
                return stream, layers, member
            members = [name for name, info in archive.dir_cache.items() if info["type"] == "file"]
            name, member = _choose(members, member, file), ""
            stack.callback(archive.invalidate_cache)  # Keeps it open while its member is read.
            try:
                stream = stack.enter_context(archive.open(name))
            except RuntimeError as error:
                raise InputError(f"It cannot be unpacked ({error}). Unpack it first.") from None
            layers.append(f"{packing} member {name}")
        elif packing:
            stream = stack.enter_context(fsspec.compression.compr[packing](stream, mode="rb"))
            layers.append(packing.replace("bz2", "bzip2"))
        else:
            for magic, verdict in _UNREADABLE.items():
                if re.match(magic, start):
                    raise InputError(f"It is {verdict}.")
            if member and not re.match(rb"(\xef\xbb\xbf)?\s*\{", start):
                raise InputError(f"{file} is not an archive, so it holds no {member}.")
            return stream, layers, member
    raise InputError(f"It is packed more than {limits.ARCHIVE_DEPTH} times over. Unpack it first.")


def _choose(names: list[str], wanted: str, file: Path) -> str:
    """Find the one data file, or the one whose path ends as `wanted` does."""
    if wanted in names:
        return wanted
    files = [name for name in names if not _NOT_DATA.search(name)]
    if not files:
        raise InputError("The archive holds no data file.")
    matches = [name for name in files if not wanted or name.endswith(f"/{wanted}")]
    if len(matches) != 1:
        raise SeveralMembersError(matches or files, file)
    return matches[0]


@dataclass(eq=False)
class _Limited(io.RawIOBase):
    """A stream that stops at the limits on size, since what an archive declares may be false."""

    _stream: IO[bytes]
    _packed: Callable[[], int]
    _limit: int
    _once_large: Callable[[], None] | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        limits.check_size(offset, self._packed(), self._limit)
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        limits.check_size(self._stream.tell(), self._packed(), self._limit)
        if self._once_large and self._stream.tell() > _LARGE:
            self._once_large()
            self._once_large = None
        buffer[: len(data)] = data
        return len(data)
