"""Time and memory of reading pairs, tokenising them, and reading a vector file of GloVe's size.

Usage: python benchmarks/reading.py PAIRS
       python benchmarks/reading.py PAIRS --votes     a quick audit of up to a million votes

The pairs of the file are repeated to the needed number, each with a word added so that no sentence
occurs twice. Every step runs in a process of its own. It needs 7 GB in the temporary folder.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from lnrc.config.dataset import ReadOptions
from lnrc.reading.pairs import read_pairs
from lnrc.reading.text_pairs import TextPairs

PAIRS = 400_000
GLOVE_WORDS = 2_196_017
READ = """
import pathlib, sys
from lnrc.reading.pairs import read_pairs
from lnrc.config.dataset import ReadOptions
read_pairs(pathlib.Path(sys.argv[1]), ReadOptions())
"""
CHECK = "import lnrc, sys; lnrc.check(sys.argv[1], vectors=(sys.argv[2:] or [None])[0])"

AUDIT = "import lnrc, sys; lnrc.audit(sys.argv[1], quick=True)"


def write_pairs(path: Path, sample: TextPairs, count: int) -> Path:
    """Write a CSV file of distinct pairs."""
    rows = cycle(zip(sample.first, sample.second, sample.required_labels(), strict=True))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "question1", "question2", "is_duplicate"])
        for index, (first, second, label) in enumerate(islice(rows, count)):
            tag = f"{index // 1000} {index % 1000}"
            writer.writerow([index, f"a {tag} {first}", f"b {tag} {second}", label])
    return path


def write_vectors(path: Path, sample: TextPairs) -> Path:
    """Write as many 300-d vectors as GloVe has, for the sample's words and for made-up ones."""
    words = sorted({word for text in sample.first + sample.second for word in text.lower().split()})
    words += [f"word{index}" for index in range(GLOVE_WORDS - len(words))]
    values = np.random.RandomState(0).normal(0, 0.4, (1000, 300))
    lines = [" ".join(f"{value:.5g}" for value in row) for row in values]
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{word} {line}\n" for word, line in zip(words, cycle(lines)))
    return path


def measure(title: str, code: str, *arguments: Path) -> float:
    """Print the seconds of a step, and the peak memory of all its processes together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-c", code, *arguments], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{title} failed.")
    seconds = time.perf_counter() - start
    print(f"{title:<52}{seconds:7.1f} s{peak / 1e9:7.2f} GB", flush=True)
    return seconds


def audit_votes(source: Path, folder: Path) -> None:
    """Audit five synthetic votes on each pair, of which a fifth are wrong, at two sizes."""
    os.environ["LNRC_CACHE"] = str(folder / "cache")
    sample, random = read_pairs(source, ReadOptions()), np.random.RandomState(0)
    for count in (100_000, 1_000_000):
        pairs = pd.read_csv(write_pairs(folder / "pairs.csv", sample, count // 5), index_col="id")
        votes = pairs.loc[pairs.index.repeat(5)].assign(worker=np.arange(count) % 499)
        votes["is_duplicate"] ^= (random.rand(count) < 0.2).astype(int)
        votes.to_csv(folder / "votes.csv", index=False)
        measure(f"Audit {count:,} votes", AUDIT, folder / "votes.csv")


def main(source: Path, folder: Path) -> None:
    """Run every step."""
    os.environ["LNRC_CACHE"] = str(folder / "cache")
    sample = read_pairs(source, ReadOptions())
    small = write_pairs(folder / "small.csv", sample, PAIRS)
    large = write_pairs(folder / "large.csv", sample, 10 * PAIRS)
    once = measure(f"Read {PAIRS:,} pairs", READ, small)
    tenfold = measure(f"Read {10 * PAIRS:,} pairs", READ, large)
    first = measure(f"Read, tokenise and check {PAIRS:,} pairs", CHECK, small)
    second = measure("The same, from the cache", CHECK, small)
    vectors = write_vectors(folder / "vectors.txt", sample)
    measure(
        f"The same, with {vectors.stat().st_size / 1e9:.1f} GB of vectors", CHECK, small, vectors
    )
    measure("The same, from the cache", CHECK, small, vectors)
    print(f"Ten times the pairs take {tenfold / once:.1f} times as long to read.")
    print(f"The cache makes a run {first / second:.1f} times as fast.")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        (audit_votes if "--votes" in sys.argv else main)(Path(sys.argv[1]), Path(scratch))
