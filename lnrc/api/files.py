"""`lnrc.check`, and the arguments of every function that reads a file of pairs."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from lnrc.config.dataset import Dataset, ReadOptions, TextOptions
from lnrc.corpus.inspection import Comparison, FileFacts, find_overlaps, inspect_files
from lnrc.corpus.vocabulary import load_vectors, tokenise_files
from lnrc.reading.formats.opening import Readable
from lnrc.reading.pairs import read_pairs
from lnrc.utils.errors import InputError, unknown

Pairs = str | Path | pd.DataFrame


def check(file: str | Path, *others: str | Path, **options: Any) -> FileFacts | Comparison:
    """Say how a file of pairs is read. For several files, also say which pairs they share.

    `options` are a data set's keys. Too many rejected rows do not raise here, so that they can be
    seen: see the result's `error`.
    """
    dataset = file_options(options)
    files = [read_pairs(as_source(each), dataset) for each in (file, *others)]
    source = tokenise_files(files, dataset)
    vectors = load_vectors(source.words, dataset) if dataset.vectors else None
    found = inspect_files(files, source, vectors, dataset)
    for facts in found:
        for warning in facts.warnings:
            logging.getLogger(__name__).warning("%s: %s", facts.file, warning)
    return Comparison(found, find_overlaps(files, source)) if others else found[0]


def file_options(options: dict[str, Any], known: Iterable[str] | None = None) -> Dataset:
    """Validate the keywords that say how files are read."""
    known = set(known or [*ReadOptions.key_names(), *TextOptions.key_names(), "trust_labels"])
    for key in options.keys() - known:
        raise InputError(unknown("option", key, sorted(known)))
    if options.get("partial_vectors") and not options.get("vectors"):
        raise InputError("--partial-vectors is about a file of vectors. Give --vectors too.")
    return Dataset.parse(options)


def as_source(pairs: Pairs) -> Readable:
    """Return a DataFrame as it is, and a file's name as a path."""
    return Path(pairs).expanduser() if isinstance(pairs, str | os.PathLike) else pairs
