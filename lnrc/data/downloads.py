"""Fetching named files into the user's cache. A file there is whole, and has the right checksum."""

import logging
import sys
from pathlib import Path

import pooch
import requests

from lnrc.data.cache import cache_folder
from lnrc.data.named import Download
from lnrc.utils.errors import InputError, LnrcError

_log = logging.getLogger(__name__)


def cache_path(download: Download) -> Path:
    """Return where a file is kept, or must be put by hand."""
    return cache_folder() / "downloads" / download.file


def check_obtainable(download: Download) -> None:
    """Refuse a file that cannot be downloaded and is not in its place."""
    if download.checksum is None and not cache_path(download).is_file():
        raise InputError(
            f"{download.file} cannot be downloaded by a program. Get it through {download.url}, "
            f"and put it at {cache_path(download)}."
        )


def fetch(download: Download) -> Path:
    """Return the path of a file, after downloading it if need be."""
    check_obtainable(download)
    path = cache_path(download)
    if not path.exists():
        _download(download, path)
    elif not _has_checksum(path, download):
        raise InputError(
            f"{path} is not the published file: its checksum differs. Delete it to have it "
            "downloaded, or give its path in place of the name to use it as it is."
        )
    return path / download.member


def _has_checksum(path: Path, download: Download) -> bool:
    if download.checksum is None:
        return True
    algorithm, _, expected = download.checksum.partition(":")
    return bool(pooch.file_hash(str(path), algorithm) == expected)


def _download(download: Download, path: Path) -> None:
    by_hand = f"Try again, or get the file another way and put it at {path}."
    _log.info("Downloading %s", download.url)
    pooch.get_logger().setLevel(logging.WARNING)
    http = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=2**20)
    try:
        pooch.retrieve(download.url, download.checksum, path.name, path.parent, downloader=http)
    except requests.RequestException as error:
        cause = error if error.response is not None else type(error).__name__
        raise InputError(f"Cannot download {download.url} ({cause}). {by_hand}") from None
    except ValueError:
        raise LnrcError(f"What {download.url} sent has the wrong checksum. {by_hand}") from None
