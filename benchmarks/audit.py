"""How well each score finds planted flips, beside cleanlab. It needs the `benchmarks` extra.

Usage: python benchmarks/audit.py OUT.csv NAME PAIRS VECTORS NOISE SEED...
       python benchmarks/audit.py OUT.csv NAME PAIRS --encoder=ENCODER NOISE SEED...
       python benchmarks/audit.py OUT.csv --raters DATA

With VECTORS, 10,000 pairs are drawn. With an encoder, the first 3,000 are taken. NOISE is an entry
of `noise_rates`, such as 0.2 or '{overlap: 0.2}'. Each seed adds a row to OUT.csv, and the means of
all its rows are printed. For `--raters`, see `audit_of_raters.py`.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import yaml
from audit_of_raters import measure_raters
from audit_with_encoder import WithEncoder
from cleanlab.rank import get_label_quality_scores
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict

from lnrc.auditing.audit import EPOCHS
from lnrc.auditing.label_scores import score_labels
from lnrc.config.dataset import Dataset
from lnrc.config.noise import Noise, as_noise
from lnrc.config.resources import Resources
from lnrc.config.training import TrainConfig
from lnrc.corpus.corpus import NO_PAIRS, Corpus
from lnrc.corpus.groups import group_pairs
from lnrc.label_model.model import LabelModel
from lnrc.label_model.noise_metric import PAPER_K, paper_noise_metric
from lnrc.loading.datasets import load_corpora
from lnrc.methods import Standard
from lnrc.methods.guided import Guided
from lnrc.models import RE2
from lnrc.training.engine import Engine
from lnrc.training.loop import Trainer
from lnrc.training.run import Run, RunConfig

CPU, ON_CPU = torch.device("cpu"), Resources(device="cpu")


def by_cleanlab(labels: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Turn held-out probabilities into suspicion, by cleanlab's default score."""
    return -get_label_quality_scores(labels, np.column_stack([1 - positive, positive]))


def tf_idf_probabilities(corpus: Corpus) -> np.ndarray:
    """Cross-validate a logistic regression on the product and the difference of TF-IDF vectors."""
    tokens, bounds = corpus.sentences.tokens, corpus.sentences.bounds.astype(np.int32)
    counts = csr_array((np.ones(len(tokens)), tokens, bounds), copy=True)
    counts.sum_duplicates()
    vectors = csr_array(TfidfTransformer().fit_transform(counts))
    first, second = (vectors[side] for side in corpus.train.pairs.T)
    features = hstack([first * second, abs(first - second)], "csr")
    model = LogisticRegression(max_iter=1000)
    return cross_val_predict(model, features, corpus.train.labels, method="predict_proba")[:, 1]


def compare(clean: Corpus, noise: Noise, seed: int) -> dict[str, float]:
    """Plant flips, and score each way of finding them. None sees a clean label or the rate."""
    corpus = clean.with_noise(noise, seed)
    labels, flipped = corpus.train.labels, corpus.train.labels != clean.train.labels
    standard = RunConfig(Standard(), RE2(), TrainConfig(epochs=PAPER_K))
    warm_up = Trainer(Run(replace(corpus, dev=NO_PAIRS), standard, seed), Engine(CPU))
    list(warm_up.epochs())
    margins = warm_up.margins
    quick = score_labels(corpus, None, None, ON_CPU)
    full = score_labels(
        corpus, RunConfig(Guided(), RE2(), TrainConfig(epochs=EPOCHS)), None, ON_CPU
    )
    lexical = LabelModel.fit(corpus).signals["lexical"].scores
    suspicions = {
        "cleanlab": by_cleanlab(labels, tf_idf_probabilities(corpus)),
        "cleanlab_on_lexical": by_cleanlab(labels, 1 / (1 + np.exp(-lexical))),
        "aum": -margins.mean(axis=0),
        "paper": paper_noise_metric(margins, corpus.overlap, labels),
        "quick": quick.wrong,
        "audit": full.wrong,
    }
    precisions = {name: average_precision_score(flipped, each) for name, each in suspicions.items()}
    return precisions | {"estimated_rate": full.wrong.mean()}


def drawn(file: Path, vectors: Path) -> Corpus:
    """Draw the training pairs that a sweep would, were this file its dev and test too."""
    sizes = {"train_size": 10_000, "dev_size": 1, "test_size": 1}
    dataset = Dataset(train=file, dev=file, test=file, vectors=vectors, raw_rows=True, **sizes)
    corpus = load_corpora({"pairs": dataset})["pairs"][0].without_copies()[0]
    # These are the folds and the caution that `lnrc audit` gives a file.
    train = replace(corpus.train, group=group_pairs(corpus.identities[corpus.train.pairs]))
    return replace(corpus, train=train, is_for_use=True)


if __name__ == "__main__":
    if sys.argv[2:3] == ["--raters"]:
        measure_raters(Path(sys.argv[3]), Path(sys.argv[1]))
        sys.exit()
    if len(sys.argv) < 7:
        sys.exit(__doc__)
    out, name, pairs, signal, kind, *seeds = sys.argv[1:]
    noise = as_noise(yaml.safe_load(kind))
    if signal.startswith("--encoder="):
        measure = WithEncoder(Path(pairs), signal.removeprefix("--encoder=")).compare
    else:
        measure = partial(compare, drawn(Path(pairs), Path(signal)))
    for seed in map(int, seeds):
        row = {"dataset": name, "noise": noise.tag, "seed": seed} | measure(noise, seed)
        pd.DataFrame([row]).round(4).to_csv(
            out, mode="a", header=not Path(out).exists(), index=False
        )
    print(
        pd.read_csv(out)
        .drop(columns="seed")
        .groupby(["dataset", "noise"])
        .mean()
        .round(3)
        .to_string()
    )
