"""Whether a search's gain holds on new seeds, under each selection rule.

    python benchmarks/selection.py SET RULE --data DIR --vectors DIR --out DIR
    python benchmarks/selection.py table --out DIR

A small RE2 is searched over four settings on seed 0, and the winner is trained on seeds 1 to 3.
`--data` holds qqp/ and bq/, each with train, dev and test as .csv.gz, and `--vectors` holds
glove.en.txt and fasttext.zh.txt. One set and rule takes 2 to 25 minutes on one core, and resumes.
`table` prints all that has been run, and writes it to selection.csv.
"""

import argparse
import json
import time
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import lnrc
from lnrc.config.dataset import Dataset
from lnrc.config.noise import as_noise
from lnrc.label_model.dev_estimate import fit_dev_estimate
from lnrc.label_model.model import fit_label_model
from lnrc.loading.datasets import load_corpora
from lnrc.training.selection import SELECTIONS, Selection

SETS = {
    "qqp-40": ("qqp", 0.4, "standard"),
    "bq-30": ("bq", 0.3, "standard"),
    "qqp-10": ("qqp", 0.1, "standard"),
    "qqp-0": ("qqp", 0, "standard"),
    "qqp-overlap": ("qqp", {"overlap": 0.2}, "standard"),
    "order-20": ("order", 0.2, "standard"),
    "curriculum-40": ("qqp", 0.4, "curriculum"),
    "simulated-40": ("qqp", 0.4, "simulated"),
}
NEW_SEEDS = [1, 2, 3]
SPACE = {"learning_rate": [0.001, 0.004], "model.dropout": [0, 0.2]}
DEFAULT = {
    "name": "standard",
    "label": "default",
    "training": {"learning_rate": 0.001},
    "model": {"dropout": 0.2},
}


def write_order_pairs(path: Path) -> Path:
    """Write pairs that have the same words, and match only if they go the same way."""
    random, pairs = np.random.RandomState(0), {}
    openings = ["how do i get", "what is the way", "is there a bus", "how far is it", "can i walk"]

    def question(start: int, end: int) -> str:
        parts = [f"from the place{start}", f"to the place{end}"]
        return f"{random.choice(openings)} {' '.join(random.permutation(parts))} ?"

    while len(pairs) < 10_000:
        (start, end), label = random.permutation(30)[:2], random.randint(2)
        both = question(start, end), question(*((start, end) if label else (end, start)))
        pairs.setdefault(frozenset(both), (*both, label))
    pd.DataFrame(pairs.values(), columns=["q1", "q2", "label"]).to_csv(path, index=False)
    return path


def dataset(name: str, options: argparse.Namespace) -> dict[str, Any]:
    """Return a data set's keys for a spec."""
    if name == "order":
        file = write_order_pairs(options.out / f"order-{options.rule}.csv")
        return {
            "train": file,
            "train_size": 4000,
            "dev_size": 2000,
            "test_size": 4000,
            "vector_size": 50,
            "raw_rows": True,
        }
    files = {split: options.data / name / f"{split}.csv.gz" for split in ("train", "dev", "test")}
    vectors = options.vectors / ("glove.en.txt" if name == "qqp" else "fasttext.zh.txt")
    return files | {"vectors": vectors, "train_size": 10_000, "dev_size": 5000, "raw_rows": True}


def search(options: argparse.Namespace) -> dict[str, Any]:
    """Search on seed 0, and score the winner on the new seeds."""
    name, noise, method = SETS[options.set]
    spec = {
        "datasets": {name: dataset(name, options)},
        "noise_rates": [noise],
        "methods": [{"name": method, "space": {}}],
        "model": {"hidden": 48},
        "epochs": 8,
        "space": SPACE,
        "trials": 4,
        "search": {"sampler": "grid", "seeds": [0], "selection": options.rule},
        "resources": {"executor": "local"},
    }
    # The curriculum reads the runs of the default, so the sets of one noise share a folder.
    folder = options.out / f"{name}-{as_noise(noise).tag}-{options.rule}"
    lnrc.dry_run(spec, out=folder)  # Fills the cache of tokens, which is no part of the search.
    start = time.perf_counter()
    lnrc.sweep(spec | {"seeds": [0]}, out=folder)
    found: dict[str, Any] = {"search_seconds": round(time.perf_counter() - start)}
    if options.set == "qqp-40":
        spec["methods"].append(DEFAULT)
    lnrc.sweep(spec | {"seeds": NEW_SEEDS}, out=folder)
    for label, rows in lnrc.results(folder).groupby("method"):
        key = "default" if label == "default" else "winner"
        found[key] = (100 * rows.test_accuracy).tolist()
        found[f"{key}_params"] = rows.params.iloc[0]
    return found


def simulate(options: argparse.Namespace) -> dict[str, Any]:
    """Choose among made-up checkpoints, of which the best are far better than the label model.

    The first trial is the label model itself. The others score each pair as its true label plus
    noise, with a strength that rises and falls over eight epochs, and a threshold that drifts.
    """
    corpus, _ = load_corpora({"qqp": Dataset.parse(dataset("qqp", options))})["qqp"]
    signs, dev = 2.0 * np.r_[corpus.dev.labels, corpus.test.labels] - 1, slice(len(corpus.dev))

    def run(trial: int, seed: int) -> tuple[float, float]:
        """Return the rule's score of a trial's best epoch, and that epoch's test accuracy."""
        random, (rule, lexical) = np.random.RandomState([trial, seed]), for_seed(seed)
        shared, epochs = random.randn(len(signs)), []
        for share in (0.6, 0.85, 1, 0.95, 0.85, 0.75, 0.7, 0.6):
            noise = 0.8 * shared + 0.6 * random.randn(len(signs)) + 0.3 * random.randn()
            scores = (0.7 + 0.3 * trial) * share * signs + noise if trial else lexical
            judged = rule.judge(scores[dev])
            epochs.append((judged.value, ((scores > judged.cut) == (signs > 0))[dev.stop :].mean()))
        return max(epochs, key=lambda epoch: epoch[0])

    @cache
    def for_seed(seed: int) -> tuple[Selection, Any]:
        noisy = corpus.with_noise(as_noise(0.4), seed)
        rule = SELECTIONS[options.rule](noisy.dev.labels, "accuracy", fit_dev_estimate(noisy))
        lexical = fit_label_model(noisy.training_part(), None).lexical
        return rule, lexical.log_odds(corpus, np.r_[corpus.dev.pairs, corpus.test.pairs])

    winner = max(range(4), key=lambda trial: run(trial, 0)[0])
    return {"winner": [100 * run(winner, seed)[1] for seed in NEW_SEEDS], "winner_params": winner}


def table(out: Path) -> None:
    """Print each set's mean and standard deviation under each rule."""
    rows = []
    for name, rule in product(SETS, SELECTIONS):
        if (path := out / f"{name}.{rule}.json").exists():
            found = json.loads(path.read_text())
            for row in sorted(found.keys() & {"winner", "default"}):
                scores = dict(zip((f"seed_{n}" for n in NEW_SEEDS), found[row], strict=True))
                spread = {"mean": np.mean(found[row]), "std": np.std(found[row], ddof=1)}
                where = {"set": name, "rule": rule, "row": row}
                rows.append(where | spread | scores | {"params": found[f"{row}_params"]})
            print(name, rule, "search seconds:", found.get("search_seconds"))
    pd.DataFrame(rows).round(2).to_csv(out / "selection.csv", index=False)
    print(pd.DataFrame(rows).round(2).to_string(index=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=[*SETS, "table"])
    parser.add_argument("rule", choices=SELECTIONS, nargs="?", default="posterior")
    for flag in ("--data", "--vectors", "--out"):
        parser.add_argument(flag, type=Path, required=flag == "--out")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    if arguments.set == "table":
        table(arguments.out)
    else:
        result = (simulate if arguments.set.startswith("simulated") else search)(arguments)
        (arguments.out / f"{arguments.set}.{arguments.rule}.json").write_text(json.dumps(result))
