"""Opening a file through its compression and archives.

A path may go on into its file, as in `glue.zip/train.tsv`, `book.xlsx/May` or `all.json/dev`.
"""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from lnrc.data.reading import limits
from lnrc.errors import InputError

_COMPRESSIONS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9]1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
_UNREADABLE = {
    rb"\xd0\xcf\x11\xe0": "an .xls or an encrypted workbook. Save it as .xlsx or CSV",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "a 7z, RAR or Zstandard file. Unpack it first",
    rb"\xba\x16\x4f\x2f": "a fastText model. Give the .vec file that comes with it",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the real file with `git lfs pull`",
    rb"(?i)\s*<(!doctype html|html|\?xml)": "HTML or XML. If it was downloaded, fetch the raw file",
    rb"%PDF-": "a PDF. Give the data as CSV",
}
_NOT_DATA = re.compile(r"(?i)(^|/)(\.[^/]|__MACOSX/|readme|licen[cs]e)")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


class SeveralMembersError(InputError):
    """An archive holds several files, and the path does not say which is meant."""

    def __init__(self, names: list[str], file: Path) -> None:
        listed = ", ".join(names[:12]) + ", …" * (len(names) > 12)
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
    """Part the file on the disk from the member within it."""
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
    file, member = split_path(path)
    try:
        with ExitStack() as stack:
            raw = stack.enter_context(file.open("rb"))
            stream, layers, part = _unwrap(raw, file, member, stack)
            size = file.stat().st_size
            if not layers:
                limits.check_size(size, size, limit)
            limited = io.BufferedReader(_Limited(stream, raw, limit), 2**20)
            yield Unpacked(limited, layers, part, size, raw.tell)
    except InputError as error:
        error.args = (f"{path}: {error}",)
        raise
    except PermissionError:
        raise InputError(f"{path}: You have no permission to read it.") from None
    except _DAMAGE as error:
        raise InputError(f"{path}: It is damaged or cut short ({error}). Get it again.") from None


def _unwrap(
    stream: IO[bytes], file: Path, member: str, stack: ExitStack
) -> tuple[IO[bytes], list[str], str]:
    layers: list[str] = []
    unused = member
    while len(layers) <= limits.ARCHIVE_DEPTH:
        start = stream.read(512)
        stream.seek(0)
        compression = next((k for k, (m, _) in _COMPRESSIONS.items() if re.match(m, start)), None)
        if compression:
            stream = stack.enter_context(_COMPRESSIONS[compression][1](stream))
            layers.append(compression)
        elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            if "xl/workbook.xml" in archive.namelist():
                stream.seek(0)
                return stream, layers, unused
            name, unused = _choose(archive.namelist(), unused, file), ""
            try:
                stream = stack.enter_context(archive.open(name))
            except RuntimeError as error:
                raise InputError(f"It cannot be unpacked ({error}). Unpack it first.") from None
            layers.append(f"zip member {name}")
        elif start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:100]:
            tar = stack.enter_context(tarfile.TarFile(fileobj=stream))
            name, unused = _choose(_tar_files(tar, file), unused, file), ""
            stream = stack.enter_context(tar.extractfile(name) or io.BytesIO())
            layers.append(f"tar member {name}")
        else:
            for magic, verdict in _UNREADABLE.items():
                if re.match(magic, start):
                    raise InputError(f"It is {verdict}.")
            if unused and not re.match(rb"(\xef\xbb\xbf)?\s*\{", start):
                raise InputError(f"{file} is not an archive, so it holds no {unused}.")
            return stream, layers, unused
    raise InputError(f"It is packed more than {limits.ARCHIVE_DEPTH} times over. Unpack it first.")


def _tar_files(tar: tarfile.TarFile, file: Path) -> list[str]:
    names = []
    for entry in tar:
        # Listing a tar file unpacks it, so each size is checked before the entry is passed.
        limits.check_size(entry.offset_data + entry.size, file.stat().st_size, limits.VECTOR_BYTES)
        names += [entry.name] * entry.isfile()
    return names


def _choose(names: list[str], wanted: str, file: Path) -> str:
    """Find the one data file, or the one whose path ends as `wanted` does."""
    if wanted in names:
        return wanted
    files = [name for name in names if not name.endswith("/") and not _NOT_DATA.search(name)]
    if not files:
        raise InputError("The archive holds no data file.")
    matches = [name for name in files if not wanted or name.endswith(f"/{wanted}")]
    if len(matches) != 1:
        raise SeveralMembersError(matches or files, file)
    return matches[0]


class _Limited(io.RawIOBase):
    """Counts what is read, since the size that an archive declares may be false."""

    def __init__(self, stream: IO[bytes], packed: IO[bytes], limit: int) -> None:
        self._stream, self._packed, self._limit = stream, packed, limit
        self._count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        self._count += len(data)
        limits.check_size(self._count, self._packed.tell(), self._limit)
        buffer[: len(data)] = data
        return len(data)
