"""Is a target precision or recall met? The rival takes the estimate on the pairs at its word.

One model is trained on each pool, and scores the rest of it. Those pairs, weighted to a share of
matches, are the population: labelled pairs are drawn from it, and a threshold is scored on all of
it. Without noise the draws are `lnrc threshold`'s, and with noise they are `lnrc train`'s dev.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve

import lnrc
from benchmarks.grid.pools import SHARES, Pool, mislabel, seeds_of
from lnrc.corpus.corpus import Split
from lnrc.shipping.targets import meet_target, most_flipped
from lnrc.shipping.thresholds import Aim

SIZES = {30: 40, 400: 40, 2000: 20}
"""The numbers of labelled pairs, each with its number of draws."""
AIMS = [Aim(target_precision=each) for each in (0.6, 0.8, 0.9)]
AIMS += [Aim(target_recall=each) for each in (0.8, 0.95)]
TRAINED, SCORED = 1500, 12_000
LIMITS = {"missed": (0, 0.15), "shortfall": (0, 0.1), "accepted_if_easy": (0.85, 1)}


def scores(train: pd.DataFrame, rest: pd.DataFrame) -> np.ndarray:
    """Train a model, and return its probability for each other pair."""
    with TemporaryDirectory() as folder:
        lnrc.train(train, out=folder, method="lexical")
        return lnrc.load(folder).predict_proba(rest)[:, 1]


def measure(pool: Pool, sizes: dict[int, int] = SIZES, shares: tuple = SHARES) -> Iterator[dict]:
    """Yield a row for each draw and aim."""
    train, pairs = pool.pairs[:TRAINED], pool.pairs[TRAINED:][:SCORED]
    found = pool.cached(scores)(train[["q1", "q2", "label"]], pairs[["q1", "q2"]])
    for share, noise in product(shares, dict.fromkeys(["none", *pool.noises])):
        weights = np.array([1 - share, share])[pairs.label] / np.bincount(pairs.label)[pairs.label]
        noisy, truth = mislabel(pairs, noise, pool.random(noise))
        curve = precision_recall_curve(truth, found, sample_weight=weights)
        for size, seed in seeds_of(sizes):
            random = pool.random(share, noise, size, seed)
            rows = random.choice(len(pairs), size, p=weights)
            labels = noisy[rows]
            flipped = 0 if noise == "none" else most_flipped(found[rows], Split(rows, labels))
            for aim in AIMS if labels.any() else ():
                row = _promise(found[rows], labels, flipped, aim, curve)
                if noise == "none" and size >= 400 and _is_easy(aim, curve, size * share):
                    row["accepted_if_easy"] = row["accepted"]
                yield {"pairs": size, "matches": share, "case": f"{noise}; {aim.describe()}"} | row


def _promise(found: np.ndarray, labels: np.ndarray, flipped: float, aim: Aim, curve: tuple) -> dict:
    """Choose a threshold both ways, and see how far each falls short on the population."""
    chosen, side = {}, 0 if aim.target_precision else 1
    with suppress(lnrc.LnrcError):
        chosen[""] = meet_target(found, labels, aim, "", flipped).threshold
    seen = precision_recall_curve(labels, found)
    if len(enough := seen[2][seen[side][:-1] >= aim.target]):
        chosen["rival_"] = enough[-side]
    row = {"accepted": float("" in chosen), "missed": 0.0, "rival_missed": 0.0}
    for name, threshold in chosen.items():
        short = max(0, aim.target - curve[side][np.searchsorted(curve[2], threshold)])
        row |= {f"{name}missed": float(short > 0), f"{name}shortfall": short}
    return row | ({"met_if_accepted": 1 - row["missed"]} if row["accepted"] else {})


def _is_easy(aim: Aim, curve: tuple, matches: float) -> bool:
    """Whether a threshold has a third of the errors that a target allows, and 100 matches."""
    precisions, recalls, _ = curve
    if aim.target_recall:
        return matches >= 100
    return bool(((1 - precisions <= (1 - aim.target) / 3) & (recalls * matches >= 100)).any())
