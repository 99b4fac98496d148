"""`lnrc match` on the questions of QQP's test pairs as one list, and on lists of growing length.

Usage: python benchmarks/matching.py QQP_FOLDER [ENCODER]
       python benchmarks/matching.py QQP_FOLDER --texts N

A `lexical` model is trained on 2,000 pairs, for F1. With an encoder, sentence-transformers'
`paraphrase_mining` runs beside it, with the threshold that is best for F1 on the same pairs. F1 is
over the labelled test pairs. `--texts` times the first N training questions instead.
"""

import resource
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from shipping import cosines, read
from sklearn.metrics import f1_score, precision_recall_curve

import lnrc
from lnrc.inference.candidates import nearest
from lnrc.inference.matching import CANDIDATES


def is_listed(test: pd.DataFrame, found: list[tuple[str, str]]) -> np.ndarray:
    """Mark the labelled pairs that are among those found, in either order."""
    pairs = {frozenset(pair) for pair in found}
    return np.array([frozenset(pair) in pairs for pair in zip(test.q1, test.q2, strict=True)])


def mine(train: pd.DataFrame, test: pd.DataFrame, texts: list[str], encoder: str) -> None:
    """Print the F1 and the time of `paraphrase_mining`."""
    from sentence_transformers import SentenceTransformer, util

    precisions, recalls, cuts = precision_recall_curve(train.label, *cosines([train], encoder))
    cut = cuts[(precisions * recalls / (precisions + recalls + 1e-9))[:-1].argmax()]
    model, start = SentenceTransformer(encoder), time.perf_counter()
    mined = util.paraphrase_mining(model, texts)
    seconds = time.perf_counter() - start
    called = is_listed(test, [(texts[a], texts[b]) for score, a, b in mined if score >= cut])
    print(f"paraphrase_mining: F1 {f1_score(test.label, called):.3f} in {seconds:.0f} s")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    whole, test = (read(Path(sys.argv[1], f"{each}.csv.gz"), None) for each in ("train", "test"))
    encoder = sys.argv[2] if len(sys.argv) == 3 else None
    with tempfile.TemporaryDirectory() as folder:
        done = lnrc.train(whole[:2000], out=folder, method="lexical", metric="f1", encoder=encoder)
        model = lnrc.load(folder)
    if len(sys.argv) == 4:
        texts = [*dict.fromkeys(whole[["q1", "q2"]].to_numpy().ravel())]
        # The file has too few, so later ones are two halves of others.
        texts += [a[: len(a) // 2] + b[len(b) // 2 :] for a, b in pairwise(texts)]
        start, found = time.perf_counter(), model.match(texts[: int(sys.argv[3])])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{len(found):,} rows in {time.perf_counter() - start:.0f} s, with {peak:.1f} GB")
        sys.exit()
    texts = [*dict.fromkeys([*test.q1, *test.q2])]
    start, found = time.perf_counter(), model.match(texts)
    seconds = time.perf_counter() - start
    called = is_listed(test, [*zip(found.text_a, found.text_b, strict=True)])
    print(
        f"match on {len(texts):,} texts: F1 {f1_score(test.label, called):.3f} in {seconds:.0f} s"
    )
    every = slice(0, len(texts))
    _, tokens, embeddings = model._classifier.prepared_for(texts)
    near = nearest(tokens, embeddings, every, every, CANDIDATES + 1)
    held = is_listed(test, [(texts[a], texts[b]) for a, b in near.tolist()])[test.label == 1]
    print(f"The candidates hold {held.mean():.1%} of the labelled duplicates")
    if encoder:
        mine(whole[:2000], test, texts, encoder)
