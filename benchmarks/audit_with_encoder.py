"""The part of `audit.py` that gives lnrc and cleanlab the same encoder, on 3,000 pairs.

Accuracy and calibration are those of cross-validated predictions, against the labels before the
flips. cleanlab is run on the cosine alone, and on that with the product and the difference of the
embeddings. Its accuracy is the better of a plain regression's and `CleanLearning`'s.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.classification import CleanLearning
from cleanlab.rank import get_label_quality_scores
from scipy.special import expit
from shipping import calibration_error
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from lnrc.auditing.label_scores import score_labels
from lnrc.config.dataset import Dataset
from lnrc.config.noise import Noise
from lnrc.config.resources import Resources
from lnrc.encoders.encoder import Encoder
from lnrc.label_model.model import LabelModel
from lnrc.loading.files import load_files
from lnrc.loading.splits import make_corpus
from lnrc.reading.pairs import read_pairs

PAIRS = 3000


class WithEncoder:
    """A file's first pairs, and their embeddings."""

    def __init__(self, file: Path, encoder: str) -> None:
        pairs, options = read_pairs(file, Dataset()), Dataset()
        frame = pd.DataFrame({"q1": pairs.first, "q2": pairs.second, "label": pairs.labels})
        corpus, _ = make_corpus(load_files({"train": frame[:PAIRS]}, options), options, held_out=())
        self.clean = replace(corpus.without_copies()[0], is_for_use=True)
        self.encoder = Encoder.find(encoder)
        a, b = map(self.encoder.embeddings, self.clean.sides(self.clean.train.pairs))
        cosine = (a * b).sum(axis=1, keepdims=True)
        standard = (cosine - cosine.mean()) / cosine.std()
        self.features = {"cosine": standard, "full": np.hstack([standard, a * b, abs(a - b)])}

    def compare(self, noise: Noise, seed: int) -> dict[str, float]:
        """Plant flips, and score each way of finding them."""
        corpus, truth = self.clean.with_noise(noise, seed), self.clean.train.labels
        labels = corpus.train.labels
        wrong = score_labels(corpus, None, self.encoder, Resources(device="cpu")).wrong
        held_out = expit(LabelModel.fit(corpus, self.encoder).signals["lexical"].scores)
        row = {
            "lnrc_precision": average_precision_score(labels != truth, wrong),
            "lnrc_accuracy": ((held_out >= 0.5) == truth).mean(),
            "calibration_error": calibration_error(held_out, truth),
            "estimated_rate": wrong.mean(),
        }
        for name, features in self.features.items():
            quality, predictions = by_cleanlab(features, labels)
            row[f"{name}_precision"] = average_precision_score(labels != truth, -quality)
            row[f"{name}_accuracy"] = max((each == truth).mean() for each in predictions)
        return row


def by_cleanlab(features: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return each label's quality, and held-out predictions without and with cleaning."""
    model, folds = LogisticRegression(max_iter=1000), StratifiedKFold(shuffle=True, random_state=0)
    plain = cross_val_predict(model, features, labels, cv=folds, method="predict_proba")
    cleaned = np.zeros_like(labels)
    for seen, unseen in folds.split(features, labels):
        learner = CleanLearning(model, seed=0, find_label_issues_kwargs={"n_jobs": 1})
        cleaned[unseen] = learner.fit(features[seen], labels[seen]).predict(features[unseen])
    return get_label_quality_scores(labels, plain), [plain.argmax(axis=1), cleaned]
