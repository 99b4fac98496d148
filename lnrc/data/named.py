"""The paper's data sets and vectors: where they are, and on what terms."""

from dataclasses import dataclass, field

from lnrc.config.dataset import Language


@dataclass(frozen=True)
class Download:
    """A published file. One with no checksum must be fetched by hand."""

    file: str
    url: str
    checksum: str | None
    member: str = ""


@dataclass(frozen=True)
class PublishedData:
    """A published set's terms of use, and its files by role, such as `train` or `vectors`."""

    terms: str
    language: Language
    files: dict[str, Download] = field(default_factory=dict)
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
