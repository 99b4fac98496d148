"""The part of `audit.py` that measures the noise rate and the consensus on real raters' labels.

DATA holds usts/train.csv.gz, whose column `grades` has every rater's grade from 0 to 5, and
qqp/train.csv.gz. A grade of 2.5 or more is a match, and the mean of the raters who were not drawn
stands for the truth. Three raters are drawn only for the pairs that have 19. cleanlab is given the
held-out probabilities of lnrc's own lexical features.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.multiannotator import get_label_quality_multiannotator
from crowdkit.aggregation.classification import DawidSkene
from sklearn.metrics import average_precision_score, f1_score

import lnrc
from lnrc.config.dataset import Dataset
from lnrc.config.noise import as_noise
from lnrc.corpus.corpus import Corpus
from lnrc.label_model.model import plain_probabilities
from lnrc.loading.files import load_files
from lnrc.loading.splits import make_corpus
from lnrc.reading.pairs import read_pairs

SEEDS, VERDICTS, QQP_PAIRS = range(3), 200, 4000
SYNTHETIC_ERRORS = np.linspace(0.05, 0.45, 12)


def corpus_of(frame: pd.DataFrame) -> Corpus:
    """Tokenise a frame of two texts and a label."""
    options = Dataset(raw_rows=True)
    return make_corpus(load_files({"train": frame}, options), options, held_out=())[0]


def held_out(frame: pd.DataFrame) -> np.ndarray:
    """Return both classes' cross-validated probabilities, for cleanlab."""
    match = plain_probabilities(corpus_of(frame))
    return np.column_stack([1 - match, match])


def one_label(frame: pd.DataFrame, truth: np.ndarray) -> dict[str, float]:
    """Audit one label a pair, without verdicts and with the first of the order of review."""
    wrong, first = frame.label.to_numpy() != truth, lnrc.audit(frame, quick=True)
    review = first.table[first.table.review_order <= VERDICTS]
    again = lnrc.audit(
        frame, quick=True, corrections=review.assign(corrected_label=truth[review.row])
    )
    row = {"wrong": wrong.mean()}
    for name, audit in (("", first), ("reviewed_", again)):
        table, (low, high) = audit.table.sort_values("row"), audit.noise_rate_interval
        found = {"estimate": audit.estimated_noise_rate, "low": low, "high": high}
        found["f1"] = f1_score(wrong, table.is_label_issue)
        found["precision"] = average_precision_score(wrong, -table.label_quality)
        row |= {name + key: value for key, value in found.items()}
    flags = find_label_issues(frame.label.to_numpy(), held_out(frame), n_jobs=1)
    return row | {"cleanlab_f1": f1_score(wrong, flags), "cleanlab_estimate": flags.mean()}


def three_votes(
    texts: pd.DataFrame, raters: np.ndarray, votes: np.ndarray, truth: np.ndarray
) -> dict[str, float]:
    """Score each way to combine three votes on each pair."""
    pair = np.repeat(np.arange(len(texts)), 3)
    long = pd.DataFrame({"task": pair, "worker": raters.ravel(), "label": votes.ravel()})
    audit = lnrc.audit(
        texts.iloc[pair].assign(worker=raters.ravel(), label=votes.ravel()), quick=True
    )
    majority = (votes.sum(1) > 1).astype(int)
    wide = long.pivot(index="task", columns="worker", values="label")
    crowdlab = get_label_quality_multiannotator(
        wide, held_out(texts.assign(label=majority)), return_annotator_stats=False, verbose=False
    )
    found = {
        "majority": majority,
        "dawid_skene": DawidSkene().fit_predict(long).sort_index().to_numpy(),
        "crowdlab": crowdlab["label_quality"].consensus_label.to_numpy(),
        "consensus": audit.table.sort_values("row").consensus_label.to_numpy()[::3],
    }
    low, high = audit.noise_rate_interval
    rate = {"wrong": (votes != truth[:, None]).mean(), "estimate": audit.estimated_noise_rate}
    return rate | {"low": low, "high": high} | {k: (v == truth).mean() for k, v in found.items()}


def measure_raters(data: Path, out: Path) -> None:
    """Write a row for each setting and seed, and print their means."""
    usts, rows = pd.read_csv(data / "usts/train.csv.gz"), []
    grades = [np.array(each.split(), float) for each in usts.grades]
    pairs = read_pairs(data / "qqp/train.csv.gz", Dataset())
    whole = pd.DataFrame({"q1": pairs.first, "q2": pairs.second, "label": pairs.labels})
    texts = usts[["text_a", "text_b"]]
    many = np.array([len(each) == 19 for each in grades])
    for seed in SEEDS:
        # A pair's luck in the order of review follows from its texts, so each seed has new pairs.
        qqp = whole[seed * QQP_PAIRS :][:QQP_PAIRS].reset_index(drop=True)
        random, labels = np.random.RandomState(seed), qqp.label.to_numpy()
        orders = [random.permutation(len(each)) for each in grades]
        drawn = [each[order] for each, order in zip(grades, orders, strict=True)]
        votes = (np.array([each[:3] for each in drawn]) >= 2.5).astype(int)
        rest = {n: np.array([each[n:].mean() >= 2.5 for each in drawn], int) for n in (1, 3)}
        raters = np.array([random.permutation(12)[:3] for _ in labels])
        guesses = labels[:, None] ^ (random.rand(*raters.shape) < SYNTHETIC_ERRORS[raters])
        found = {
            "USTS, one rater": one_label(texts.assign(label=votes[:, 0]), rest[1]),
            "USTS, three raters": three_votes(
                texts[many], np.array([o[:3] for o in orders])[many], votes[many], rest[3][many]
            ),
            "QQP, three synthetic raters": three_votes(qqp[["q1", "q2"]], raters, guesses, labels),
        }
        for noise in map(as_noise, (0.2, {"overlap": 0.2})):
            noisy = corpus_of(qqp).with_noise(noise, seed).train.labels
            found[f"QQP, {noise.phrase}"] = one_label(qqp.assign(label=noisy), labels)
        rows += [{"labels": name, "seed": seed} | row for name, row in found.items()]
        pd.DataFrame(rows).round(4).to_csv(out, index=False)
    print(pd.DataFrame(rows).drop(columns="seed").groupby("labels").mean().round(3).T.to_string())
