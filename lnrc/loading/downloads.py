"""The papers' data sets and vectors: where they are, on what terms, and downloading them."""

from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from lnrc.config.dataset import Language
from lnrc.utils.cache import cache_folder
from lnrc.utils.errors import InputError, LnrcError


@dataclass(frozen=True)
class Download:
    """A published file. One with no checksum must be fetched by hand."""

    file: str
    url: str
    checksum: str | None
    member: str = ""

    @property
    def path(self) -> Path:
        """Where it is kept, or must be put by hand."""
        return cache_folder() / "downloads" / self.file


@dataclass(frozen=True)
class PublishedData:
    """A published set's terms of use, and its files by role, such as `train` or `vectors`."""

    terms: str
    language: Language
    files: dict[str, Download]
    clean_up: bool = False


_LCQMC = "lcqmc.zip", "https://bj.bcebos.com/paddlenlp/datasets/lcqmc.zip"
_LCQMC_SUM = "md5:7069fa0cffbd2110845869c61f83814a"

NAMED = {
    "qqp": PublishedData(
        "Quora Question Pairs is Quora's, labels included, for research and non-commercial use.",
        "en",
        {
            "train": Download(
                "quora_duplicate_questions.tsv",
                "http://qim.fs.quoracdn.net/quora_duplicate_questions.tsv",
                "sha256:b3350dbb1d98db1f5abca85d736ba514bf4da253fae53939303d79fe921ec7c8",
            )
        },
    ),
    "lcqmc": PublishedData(
        "LCQMC is by Liu et al. (2018), labels included, for research and non-commercial use.",
        "zh",
        {
            "train": Download(*_LCQMC, _LCQMC_SUM, "train.tsv"),
            "dev": Download(*_LCQMC, _LCQMC_SUM, "dev.tsv"),
            # The archive's own test file has no labels.
            "test": Download(
                "lcqmc-test.txt",
                "https://raw.githubusercontent.com/IceFlameWorm/NLP_Datasets/"
                "a2203a7361b6386dd8d8b64f5d600aa1ec730d0d/LCQMC/test.txt",
                "sha256:8969f9c16050f40df9da6f591443a47bc14c17a504a354ee4cc4ab5b9aa303d9",
            ),
        },
        clean_up=True,
    ),
    "glove-840b": PublishedData(
        "GloVe is by Pennington et al. (2014), under the Public Domain Dedication and License 1.0.",
        "en",
        {
            "vectors": Download(
                "glove.840B.300d.zip",
                "https://nlp.stanford.edu/data/glove.840B.300d.zip",
                "sha256:c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
            )
        },
    ),
    "sogou": PublishedData(
        "The Sogou News vectors are by Li et al. (2018), on the terms of Chinese-Word-Vectors.",
        "zh",
        {
            "vectors": Download(
                "sgns.sogou.word.bz2", "https://github.com/Embedding/Chinese-Word-Vectors", None
            )
        },
    ),
}


def check_obtainable(download: Download) -> None:
    """Refuse a file that cannot be downloaded and is not in its place."""
    if download.checksum is None and not download.path.is_file():
        raise InputError(
            f"{download.file} cannot be downloaded by a program. Get it through {download.url}, "
            f"and put it at {download.path}."
        )


def fetch(download: Download) -> Path:
    """Return the path of a file, after downloading it if need be."""
    check_obtainable(download)
    path = download.path
    by_hand = f"Try again, or get the file another way and put it at {path}."
    try:
        pooch.retrieve(download.url, download.checksum, path.name, path.parent, progressbar=True)
    except requests.RequestException as error:
        cause = error if error.response is not None else type(error).__name__
        raise InputError(f"Cannot download {download.url} ({cause}). {by_hand}") from None
    except ValueError:
        raise LnrcError(f"What {download.url} sent has the wrong checksum. {by_hand}") from None
    return path / download.member
