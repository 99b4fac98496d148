"""Fetching named files into the user's cache. A file there is whole, and has the right checksum."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch
import requests

from lnrc.data.named import Download
from lnrc.errors import InputError, LnrcError
from lnrc.meter import meter
from lnrc.store.cache import cache_folder

_TIMEOUT_SECONDS = 30

_log = logging.getLogger(__name__)


def place_of(download: Download) -> Path:
    """Say where a file is kept, or must be put."""
    return cache_folder() / "downloads" / download.file


def check_obtainable(download: Download) -> None:
    """Refuse a file that cannot be downloaded and is not in its place."""
    if download.checksum is None and not place_of(download).is_file():
        raise InputError(
            f"{download.file} cannot be downloaded by a program. Get it through {download.url}, "
            f"and put it at {place_of(download)}."
        )


def fetch(download: Download) -> Path:
    """Give the path of a file, after downloading it if need be."""
    check_obtainable(download)
    path = place_of(download)
    if not path.exists():
        _download(download, path)
    elif not _matches(path, download):
        raise InputError(
            f"{path} is not the published file: its checksum differs. Delete it to have it "
            "downloaded, or give its path in place of the name to use it as it is."
        )
    return path / download.member


def _matches(path: Path, download: Download) -> bool:
    if download.checksum is None:
        return True
    algorithm, _, expected = download.checksum.partition(":")
    return bool(pooch.file_hash(str(path), algorithm) == expected)


def _download(download: Download, path: Path) -> None:
    by_hand = f"Try again, or get the file another way and put it at {path}."
    _log.info("Downloading %s", download.url)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        partial = Path(folder, path.name)
        try:
            _stream(download, partial)
        except requests.RequestException as error:
            cause = error if error.response is not None else type(error).__name__
            raise InputError(f"Cannot download {download.url} ({cause}). {by_hand}") from None
        if not _matches(partial, download):
            raise LnrcError(f"What {download.url} sent has the wrong checksum. {by_hand}")
        partial.replace(path)


def _stream(download: Download, path: Path) -> None:
    with requests.get(download.url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        with path.open("wb") as file, meter(f"Downloading {download.file}", size) as show:
            for chunk in response.iter_content(2**20):
                file.write(chunk)
                show(file.tell())
