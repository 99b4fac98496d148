"""Looking at files of pairs."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lnrc.utils.errors import InputError, unknown

if TYPE_CHECKING:
    from lnrc.config.dataset import Dataset
    from lnrc.data.inspection import Check
    from lnrc.training.benchmark import Benchmark


def check(file: str | Path, *others: str | Path, **options: Any) -> "Check":
    """Say how files of pairs are read, and what they share. `options` are a data set's keys.

    Too many rejected rows do not raise here, so that they can be seen: see the result's `error`.
    """
    from lnrc.data.inspection import inspect_files
    from lnrc.data.pairs import read_pairs
    from lnrc.data.vocabulary import load_vectors, tokenise_files

    dataset = file_options(options)
    files = [read_pairs(Path(each).expanduser(), dataset) for each in (file, *others)]
    source = tokenise_files(files, dataset)
    vectors = load_vectors(source.words, dataset) if dataset.vectors else None
    found = inspect_files(files, source, vectors, dataset)
    for facts in (found, *found.others):
        for warning in facts.warnings:
            logging.getLogger(__name__).warning("%s: %s", facts.file, warning)
    return found


def benchmark(
    file: str | Path,
    *,
    threads: int = 1,
    steps: int = 20,
    device: str = "cpu",
    precision: str = "float32",
    engine: str = "auto",
    **options: Any,
) -> "Benchmark":
    """Time RE2's training step on the pairs of a file. `options` say how to read it."""
    from lnrc.config.dataset import ReadOptions
    from lnrc.training.benchmark import BenchOptions, measure

    known = {*ReadOptions.key_names(), "language"}
    dataset = file_options(options, known)
    where = {"threads": threads, "device": device, "engine": engine}
    bench = BenchOptions.parse(where | {"steps": steps, "precision": precision})
    return measure(
        Path(file).expanduser(), dataset.model_copy(update={"trust_labels": True}), bench
    )


def file_options(options: dict[str, Any], known: Iterable[str] | None = None) -> "Dataset":
    """Validate the keys that say how files are read."""
    from lnrc.config.dataset import Dataset, ReadOptions, TextOptions

    known = set(known or [*ReadOptions.key_names(), *TextOptions.key_names(), "trust_labels"])
    for key in options.keys() - known:
        raise InputError(unknown("option", key, sorted(known)))
    if options.get("partial_vectors") and not options.get("vectors"):
        raise InputError("--partial-vectors is about a file of vectors. Give --vectors too.")
    return Dataset.parse(options)
