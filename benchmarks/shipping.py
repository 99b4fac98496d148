"""What `lnrc train` ships from 2,000 noisy pairs beside a plain cosine, and how fast it answers.

Usage: python benchmarks/shipping.py OUT.csv DATA SET [ENCODER]

DATA holds qqp/, bq/ and usts/, and SET is one of them. QQP and BQ get 20% of their labels flipped,
and USTS has one rater's. The test pairs have trusted labels, and no sentence of the training pairs.
The cosine is the encoder's, or else that of scikit-learn's TF-IDF, with the best threshold for F1
on the training labels. Each of three seeds adds a row to OUT.csv.
"""

import sys
import tempfile
import timeit
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import average_precision_score, f1_score, precision_recall_curve

import lnrc
from lnrc.config.dataset import ReadOptions
from lnrc.encoders.encoder import Encoder
from lnrc.reading.pairs import read_pairs
from lnrc.text.tokens import HAN

TRAIN_PAIRS, TEST_PAIRS, FLIPPED = 2000, 3000, 0.2


def read(file: Path, label: str | None) -> pd.DataFrame:
    """Read a file as two texts and a label."""
    pairs = read_pairs(file, ReadOptions(label_column=label))
    return pd.DataFrame({"q1": pairs.first, "q2": pairs.second, "label": pairs.labels})


def calibration_error(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """Return the expected calibration error, over ten bins of equal width."""
    bins = np.minimum((10 * probabilities).astype(int), 9)
    return float(abs(np.bincount(bins, probabilities - labels)).sum() / len(labels))


def cosines(frames: list[pd.DataFrame], encoder: str | None) -> list[np.ndarray]:
    """Score some frames. TF-IDF is fitted to the first, on characters if it is Chinese."""
    if encoder:
        embed = Encoder.find(encoder).embeddings
        return [(embed([*each.q1]) * embed([*each.q2])).sum(1) for each in frames]
    texts = [*frames[0].q1, *frames[0].q2]
    embed = (
        TfidfVectorizer(analyzer="char" if HAN.search(texts[0]) else "word").fit(texts).transform
    )
    return [embed(each.q1).multiply(embed(each.q2)).sum(1).A1 for each in frames]


def measure(train: pd.DataFrame, test: pd.DataFrame, folder: str, encoder: str | None) -> dict:
    """Train for F1 and for a precision of 0.9, and time one pair from disk and from memory."""
    seen, unseen = cosines([train, test], encoder)
    precisions, recalls, cuts = precision_recall_curve(train.label, seen)
    cut = cuts[(precisions * recalls / (precisions + recalls + 1e-9))[:-1].argmax()]
    done = lnrc.train(train, out=folder, test=test, metric="f1", encoder=encoder)
    model, one = lnrc.load(folder), test[:1]
    calls = lambda: lnrc.predict(folder, one), lambda: model.predict(one.to_numpy()[:, :2])
    from_folder, loaded = (np.median(timeit.repeat(call, number=1, repeat=9)) for call in calls)
    row = {
        "precision": done.test.average_precision,
        "cosine_precision": average_precision_score(test.label, unseen),
        "f1": done.test.f1,
        "cosine_f1": f1_score(test.label, unseen >= cut),
        "calibration_error": calibration_error(model.predict_proba(test)[:, 1], test.label),
        "dev_f1": done.dev.f1,
        "loaded_ms": 1000 * loaded,
        "speedup_of_load": from_folder / loaded,
    }
    with suppress(lnrc.LnrcError):
        options = {"method": "lexical", "encoder": encoder, "target_precision": 0.9}
        aimed = lnrc.train(train, out=folder, test=test, **options).test
        precisions, recalls, _ = precision_recall_curve(
            test.label, lnrc.predict(folder, test).probability
        )
        best = recalls[precisions >= 0.9].max()
        return row | {
            "aimed_precision": aimed.precision,
            "aimed_recall": aimed.recall,
            "best": best,
        }
    return row | dict.fromkeys(("aimed_precision", "aimed_recall", "best"))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    out, data, name, encoder = Path(sys.argv[1]), Path(sys.argv[2]), *[*sys.argv[3:], None][:2]
    columns = ("one_rater", "other_raters") if name == "usts" else (None, None)
    whole, held = map(read, [data / name / f"{s}.csv.gz" for s in ("train", "test")], columns)
    for seed in range(3):
        train = whole.sample(TRAIN_PAIRS, random_state=seed, ignore_index=True)
        if name != "usts":
            train["label"] ^= (
                np.random.RandomState(seed).permutation(TRAIN_PAIRS) < FLIPPED * TRAIN_PAIRS
            )
        test = held[:TEST_PAIRS]
        test = test[~test[["q1", "q2"]].isin({*train.q1, *train.q2}).any(axis=1)]
        with tempfile.TemporaryDirectory() as scratch:
            found = measure(train, test, scratch, encoder)
        row = pd.DataFrame([{"set": name, "encoder": bool(encoder), "seed": seed} | found])
        row.round(4).to_csv(out, mode="a", header=not out.exists(), index=False)
    print(pd.read_csv(out).groupby(["set", "encoder"]).mean().round(3).T.to_string())
