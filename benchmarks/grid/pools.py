"""The pairs that the grid draws from, and wrong labels for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Memory

from lnrc.auditing.label_scores import score_labels
from lnrc.config.dataset import Dataset
from lnrc.config.resources import Resources
from lnrc.corpus.corpus import Corpus
from lnrc.label_model.model import plain_probabilities
from lnrc.loading.files import load_files
from lnrc.loading.splits import make_corpus
from lnrc.loading.synthetic import synthetic_pairs
from lnrc.reading.pairs import read_pairs
from lnrc.text.identity import roughly
from lnrc.utils.digests import digest

FILES = {
    "QQP": ["qqp/train.csv.gz"],
    "BQ": ["bq/train.csv.gz"],
    "LCQMC": ["lcqmc/dev.tsv", "lcqmc/test.tsv"],
    "USTS": ["usts/train.csv.gz", "usts/dev.csv.gz", "usts/test.csv.gz"],
}
SHARES = 0.02, 0.1, 0.35, 0.6
# The chances that a non-match and a match are flipped.
FLIPS = {
    "none": (0, 0),
    "5%": (0.05, 0.05),
    "20%": (0.2, 0.2),
    "40%": (0.4, 0.4),
    "5% and 30%": (0.05, 0.3),
    "30% and 5%": (0.3, 0.05),
}
REAL, MATCHING_GRADE = "real raters", 2.5


@dataclass(frozen=True)
class Pool:
    """Half of a set's pairs. Estimators are developed on one half, and reported on the other."""

    name: str
    """One of `FILES`, or `synthetic`, which needs no `data`."""
    half: int = 1
    data: Path = Path()
    cache: Path | None = None
    fewest_raters: int = 0
    """A pair of USTS has 4 raters or 19."""

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The distinct pairs, as `q1`, `q2`, `label`, and in USTS every rater's `grades`."""
        if self.name == "USTS":
            whole = pd.concat(pd.read_csv(self.data / file) for file in FILES[self.name])
            grades = [np.array(each.split(), float) for each in whole.grades]
            labels = [int(each.mean() >= MATCHING_GRADE) for each in grades]
            frame = pd.DataFrame({"q1": [*whole.text_a], "q2": [*whole.text_b], "label": labels})
            frame = frame.assign(grades=grades)[[len(g) >= self.fewest_raters for g in grades]]
        else:
            files = [read_pairs(self.data / file, Dataset()) for file in FILES.get(self.name, ())]
            frame = pd.concat(
                pd.DataFrame({"q1": each.first, "q2": each.second, "label": each.labels})
                for each in files or [synthetic_pairs()]
            )
        keys = pd.Series(map(frozenset, zip(*(frame[q].map(roughly) for q in ("q1", "q2")))))  # noqa: B905
        frame = frame[~keys.duplicated().to_numpy()].sample(frac=1, random_state=0)
        return frame[self.half :: 2].reset_index(drop=True)

    @property
    def noises(self) -> list[str]:
        """The kinds of wrong labels that its pairs can be given."""
        return [REAL] if self.name == "USTS" else [*FLIPS]

    def random(self, *purpose: object) -> np.random.RandomState:
        """Return a generator whose seed is this pool's own for a purpose."""
        return np.random.RandomState(int(digest([self.name, self.half, *purpose])[:8], 16))

    def draw(self, size: int, share: float, seed: int) -> pd.DataFrame:
        """Draw pairs with a share of matches. They are fewer than `size` if a class runs out."""
        random, labels = self.random(size, share, seed), self.pairs.label.to_numpy()
        size = min(size, int((np.bincount(labels) / [1 - share, share]).min()))
        counts = size - round(share * size), round(share * size)
        rows = [random.permutation(np.flatnonzero(labels == y))[: counts[y]] for y in (0, 1)]
        return self.pairs.iloc[random.permutation(np.concatenate(rows))].reset_index(drop=True)

    def cached(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Keep a function's results in the folder `cache`, if there is one."""
        return Memory(self.cache, verbose=0).cache(function)


def seeds_of(sizes: dict[int, int]) -> list[tuple[int, int]]:
    """List each draw's size and seed, given the number of draws of each size."""
    return [(size, seed) for size, count in sizes.items() for seed in range(count)]


def mislabel(
    pairs: pd.DataFrame, noise: str, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Return one noisy label for each pair, and its true label."""
    if noise == REAL:
        votes, truth = real_votes(pairs, 1, random)
        return votes[:, 0], truth
    truth = pairs.label.to_numpy(np.int8)
    return truth ^ (random.rand(len(truth)) < np.array(FLIPS[noise])[truth]), truth


def real_votes(
    pairs: pd.DataFrame, raters: int, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Draw some of each pair's raters. The mean grade of the others stands for the truth."""
    grades = [random.permutation(each) for each in pairs.grades]
    votes = np.array([each[:raters] for each in grades]) >= MATCHING_GRADE
    truth = np.array([each[raters:].mean() for each in grades]) >= MATCHING_GRADE
    return votes.astype(np.int8), truth.astype(np.int8)


def model_scores(pairs: pd.DataFrame) -> tuple[dict, np.ndarray]:
    """Return the fields of the audit's scores, and a plain regression's held-out probabilities."""
    corpus = corpus_of(pairs)
    plain = plain_probabilities(corpus)
    # The audit fits that regression too, and once is enough.
    with patch("lnrc.auditing.label_scores.plain_probabilities", return_value=plain):
        return vars(score_labels(corpus, None, None, Resources(device="cpu"))), plain


def corpus_of(pairs: pd.DataFrame) -> Corpus:
    """Tokenise some labelled pairs as `lnrc audit` does."""
    dataset = Dataset(trust_labels=True)
    loaded = load_files({"train": pairs}, dataset)
    return replace(make_corpus(loaded, dataset, held_out=())[0], is_for_use=True)
