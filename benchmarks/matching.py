"""`lnrc match` on whole lists with known groups, beside a plain cosine.

Usage: python benchmarks/matching.py OUT.csv DATA SET [ENCODER]

DATA holds qqp/, bq/ and usts/, and SET is one of them. Texts that labelled matches link are a
group. The default model is trained on 2,000 pairs, with none and with 20% of the labels flipped,
and the lists have none of their texts. F1 is over all pairs of a list, so any row that joins two
groups counts against it. Each of three seeds adds rows to OUT.csv.

The cosine is the encoder's, or else that of scikit-learn's TF-IDF. Its threshold is the best for F1
on the training pairs, or on the texts of a tenth of them as a list, or on all their texts as one.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from shipping import read
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import precision_recall_curve

import lnrc
from lnrc.encoders.encoder import Encoder
from lnrc.text.tokens import HAN

TRAIN_PAIRS, TEXTS, LARGE, LARGEST, FEW = 2000, 1500, 12, 60, 25


def texts_of(pairs: pd.DataFrame) -> np.ndarray:
    """List the distinct texts of some pairs."""
    return pd.unique(pairs[["q1", "q2"]].to_numpy().ravel())


def known_groups(pairs: pd.DataFrame) -> pd.Series:
    """Number each text by the group that labelled matches put it in."""
    numbers, texts = pd.factorize(pairs[["q1", "q2"]].to_numpy().ravel())
    links = numbers.reshape(-1, 2)[pairs.label == 1]
    graph = coo_array((np.ones(len(links)), links.T), (len(texts), len(texts)))
    return pd.Series(connected_components(graph, directed=False)[1], texts)


def draw_lists(held: pd.DataFrame, groups: pd.Series, seed: int) -> dict[str, pd.Series]:
    """Make four kinds of list from held-out pairs. Each is the groups of some texts."""
    held = held.sample(frac=1, random_state=seed)
    every = groups[texts_of(held)]
    every = every.groupby(every).head(LARGEST)
    sizes = every.value_counts().sample(frac=1, random_state=seed)
    large = sizes[sizes >= LARGE]
    in_large = every[every.isin(large.index[large.cumsum() <= TEXTS / 2])]
    one_each = every.drop_duplicates()[:TEXTS]
    seconds = every[every.isin(one_each)].drop(one_each.index).drop_duplicates()
    lists = {
        "labelled pairs": groups[texts_of(held[: TEXTS // 2])],
        "whole groups": every[every.isin(sizes.index[sizes.cumsum() <= TEXTS])],
        "large groups": pd.concat([in_large, one_each[~one_each.isin(in_large)][: TEXTS // 2]]),
        "few duplicates": pd.concat([one_each, seconds[:FEW]]),
    }
    return {name: own for name, own in lists.items() if own.duplicated().any()}


def all_cosines(texts: list[str], encoder: str | None) -> np.ndarray:
    """Return the cosine of each text with each other. TF-IDF is on characters if it is Chinese."""
    if encoder:
        vectors = Encoder.find(encoder).embeddings(texts)
        return vectors @ vectors.T
    is_chinese = sum(bool(HAN.search(text)) for text in texts) > len(texts) / 2
    vectors = TfidfVectorizer(analyzer="char" if is_chinese else "word").fit_transform(texts)
    return (vectors @ vectors.T).toarray()


def best_cut(labels: np.ndarray, scores: np.ndarray) -> float:
    """Return the threshold with the best F1."""
    precisions, recalls, cuts = precision_recall_curve(labels, scores)
    return cuts[(precisions * recalls / (precisions + recalls + 1e-9))[:-1].argmax()]


def cosine_thresholds(train: pd.DataFrame, encoder: str | None) -> dict[str, float]:
    """Set the cosine's threshold on the training pairs, in three ways."""
    cuts = {}
    for name, pairs in (("cosine_tenth_as_list", train[::10]), ("cosine_all_as_list", train)):
        own = known_groups(pairs)
        cosines, upper = all_cosines([*own.index], encoder), np.triu_indices(len(own), 1)
        cuts[name] = best_cut(np.equal.outer(own.array, own.array)[upper], cosines[upper])
    labelled = cosines[own.index.get_indexer(train.q1), own.index.get_indexer(train.q2)]
    return {"cosine_pairs": best_cut(train.label, labelled), **cuts}


def f1(groups: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """Score some pairs of a list's texts against all its true pairs."""
    sizes = np.bincount(groups)
    return 2 * (groups[first] == groups[second]).sum() / (len(first) + sizes @ (sizes - 1) / 2)


def measure(train: pd.DataFrame, lists: dict[str, pd.Series], encoder: str | None) -> pd.DataFrame:
    """Return the F1 of `match`'s rows, of its groups and of the cosine, on each list."""
    with tempfile.TemporaryDirectory() as folder:
        lnrc.train(train, out=folder, encoder=encoder)
        model = lnrc.load(folder)
    cuts, rows = cosine_thresholds(train, encoder), []
    for name, listed in lists.items():
        texts, true = [*listed.index], listed.to_numpy()
        found, group = model.match(texts), -np.arange(len(texts))
        within = found.dropna(subset="group")
        group[within.row_a] = group[within.row_b] = within.group
        cosines = all_cosines(texts, encoder)
        called = {"match_groups": np.equal.outer(group, group)}
        called |= {rival: cosines >= cut for rival, cut in cuts.items()}
        scores = {key: f1(true, *np.triu(each, 1).nonzero()) for key, each in called.items()}
        rows.append({"list": name, "match": f1(true, found.row_a, found.row_b)} | scores)
    return pd.DataFrame(rows)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    out, data, name, encoder = Path(sys.argv[1]), Path(sys.argv[2]), *[*sys.argv[3:], None][:2]
    label = "other_raters" if name == "usts" else None
    files = [read(data / name / f"{split}.csv.gz", label) for split in ("train", "dev", "test")]
    whole = pd.concat(files).query("q1 != '' and q2 != ''")
    # QQP's files are one random split, and only all three together have large groups.
    groups, held = known_groups(whole), whole if name == "qqp" else pd.concat(files[1:])
    for seed in range(3):
        train = files[0].sample(TRAIN_PAIRS, random_state=seed, ignore_index=True)
        is_seen = held[["q1", "q2"]].isin({*texts_of(train)}).any(axis=1)
        lists = draw_lists(held[~is_seen], groups, seed)
        for rate in (0, 0.2):
            flips = np.random.RandomState(seed).permutation(TRAIN_PAIRS) < rate * TRAIN_PAIRS
            found = measure(train.assign(label=train.label ^ flips), lists, encoder)
            found = found.assign(set=name, encoder=bool(encoder), flipped=rate, seed=seed)
            found.round(4).to_csv(out, mode="a", header=not out.exists(), index=False)
    cells = pd.read_csv(out).drop(columns="seed").groupby(["set", "encoder", "list", "flipped"])
    print((100 * cells.mean()).round(1).to_string())
