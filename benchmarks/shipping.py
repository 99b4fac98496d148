"""What `lnrc train` ships from 2,000 pairs with 20% flipped, and how fast a loaded model answers.

Usage: python benchmarks/shipping.py TRAIN TEST VECTORS ENCODER SEED...

It scores the first 3,000 pairs of TEST, whose labels are not flipped. It needs the `benchmarks`
and `encoders` extras.
"""

import sys
import tempfile
import timeit
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from audit_with_encoder import calibration_error

import lnrc
from lnrc.config.dataset import ReadOptions
from lnrc.reading.pairs import read_pairs


def first_pairs(file: str, count: int) -> pd.DataFrame:
    """Read the head of a file."""
    pairs = read_pairs(Path(file), ReadOptions())
    return pd.DataFrame({"q1": pairs.first, "q2": pairs.second, "label": pairs.labels})[:count]


def measure(noisy: pd.DataFrame, test: pd.DataFrame, folder: str, **options: str) -> dict:
    """Train a model, score it, and time one pair from its folder and from memory."""
    lnrc.train(noisy, out=folder, **options)
    model, one = lnrc.load(folder), test[:1]
    match, pair = model.predict_proba(test)[:, 1], [(one.q1[0], one.q2[0])]
    calls = lambda: lnrc.predict(folder, one), lambda: model.predict(pair)
    from_folder, loaded = (np.median(timeit.repeat(call, number=1, repeat=9)) for call in calls)
    return {
        "accuracy": ((match >= 0.5) == test.label).mean(),
        "calibration_error": calibration_error(match, test.label.to_numpy()),
        "loaded_ms": 1000 * loaded,
        "speedup_of_load": from_folder / loaded,
    }


if __name__ == "__main__":
    if len(sys.argv) < 6:
        sys.exit(__doc__)
    train, test, rows = first_pairs(sys.argv[1], 2000), first_pairs(sys.argv[2], 3000), []
    aids = {"nothing": {}, "vectors": {"vectors": sys.argv[3]}, "encoder": {"encoder": sys.argv[4]}}
    for seed, aid, method in product(sys.argv[5:], aids, ("lexical", "guided")):
        flips = np.random.RandomState(int(seed)).permutation(len(train)) < 0.2 * len(train)
        with tempfile.TemporaryDirectory() as scratch:
            noisy = train.assign(label=train.label ^ flips)
            found = measure(noisy, test, scratch, method=method, **aids[aid])
        rows.append({"given": aid, "method": method} | found)
        print(seed, rows[-1], file=sys.stderr, flush=True)
    print(pd.DataFrame(rows).groupby(["given", "method"]).mean().round(3).to_string())
