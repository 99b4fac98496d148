"""What the default network adds to the label model on few pairs, where `lnrc train` skips it.

Usage: python benchmarks/few_pairs.py OUT.csv DATA SET

DATA holds qqp/ and bq/, and SET is one of them. Training pairs get 20% of their labels flipped, and
test pairs keep theirs. Each size and each of three seeds adds a row to OUT.csv.
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from shipping import FLIPPED, TEST_PAIRS, read

import lnrc

SIZES = 1000, 4000

if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    out, data, name = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    pairs, test = (read(data / name / f"{split}.csv.gz", None) for split in ("train", "test"))
    for size, seed in product(SIZES, range(3)):
        train = pairs.sample(size, random_state=seed)
        train["label"] ^= np.random.RandomState(seed).permutation(size) < FLIPPED * size
        row = {"set": name, "pairs": size, "seed": seed}
        for method in ("lexical", "guided"):
            with tempfile.TemporaryDirectory() as folder:
                done = lnrc.train(train, test=test[:TEST_PAIRS], method=method, out=folder)
            row[method] = round(done.test.average_precision, 4)
        pd.DataFrame([row]).to_csv(out, mode="a", header=not out.exists(), index=False)
    print(100 * pd.read_csv(out).drop(columns="seed").groupby(["set", "pairs"]).mean())
