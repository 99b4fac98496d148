"""The time and the memory of `lnrc match` on a long list, and the time of one query.

Usage: python benchmarks/matching_speed.py QQP_FOLDER TEXTS [ENCODER]

The default model is trained on 2,000 pairs. With an encoder, one new text is looked up among the
TEXTS, beside sentence-transformers with saved embeddings. Without, the list's duplicates are found.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

import lnrc


def time_queries(folder: str, texts: list[str], queries: list[str], encoder: str) -> None:
    """Print the median time of each way to look up a text. The ways take turns."""
    from sentence_transformers import SentenceTransformer, util

    model, plain = lnrc.load(folder), SentenceTransformer(encoder)
    saved = plain.encode(texts, convert_to_tensor=True)
    model.index.add(dict(enumerate(texts)))
    ways: dict[str, Callable[[str], object]] = {
        "sentence-transformers": lambda text: util.semantic_search(plain.encode([text]), saved),
        "index.query": model.index.query,
        "match": lambda text: model.match([text], texts),
    }
    seconds = np.zeros((len(queries), len(ways)))
    for row, column in np.ndindex(seconds.shape):
        start = time.perf_counter()
        [*ways.values()][column](queries[row])
        seconds[row, column] = time.perf_counter() - start
    medians = np.median(seconds[1:], axis=0)
    for name, median in zip(ways, medians, strict=True):
        print(f"{name}: {1000 * median:.0f} ms, {median / medians[0]:.1f} times")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    pairs, count = pd.read_csv(Path(sys.argv[1], "train.csv.gz")).dropna(), int(sys.argv[2])
    texts = [*dict.fromkeys(pairs.iloc[2000:, :2].to_numpy().ravel())]
    # The file has too few, so later ones are two halves of others.
    texts += [a[: len(a) // 2] + b[len(b) // 2 :] for a, b in pairwise(texts)]
    with tempfile.TemporaryDirectory() as folder:
        # Another process trains, so that its memory does not count.
        pairs[:2000].to_csv(file := Path(folder, "pairs.csv"), index=False)
        train = [sys.executable, "-m", "lnrc", "train", file, "--out", f"{folder}/model"]
        train += ["--encoder", sys.argv[3]] if sys.argv[3:] else []
        subprocess.run(train, check=True, capture_output=True)
        if sys.argv[3:]:
            time_queries(f"{folder}/model", texts[:count], texts[count : count + 41], sys.argv[3])
            sys.exit()
        start, found = time.process_time(), lnrc.match(f"{folder}/model", texts[:count])
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    sizes = found.melt("group", ["row_a", "row_b"]).groupby("group").value.nunique()
    print(f"{len(found):,} rows in {seconds:.0f} s of processor time, with {peak / 1e6:.2f} GB")
    print(f"The largest group has {sizes.max():,} texts")
