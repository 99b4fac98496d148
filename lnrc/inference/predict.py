"""`lnrc predict`: a row for each pair, in order, a batch at a time."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from lnrc.config.dataset import UnlabelledOptions
from lnrc.data.outputs import with_other_columns
from lnrc.data.pairs import stream_pairs
from lnrc.data.readers.formats import Readable
from lnrc.inference.classifier import Classifier, has_blank
from lnrc.inference.model_folder import SavedModel
from lnrc.utils import atomic
from lnrc.utils.errors import InputError
from lnrc.utils.spreadsheet import as_csv

_log = logging.getLogger(__name__)


def predictions(
    saved: SavedModel,
    source: Readable,
    options: UnlabelledOptions,
    batch_size: int,
    device: torch.device,
) -> Iterator[pd.DataFrame]:
    """Score a file's pairs. A record that is not a pair gets no probability, and a reason."""
    if batch_size < 1:
        raise InputError("The batch size must be at least 1.")
    classifier, blanks = Classifier(saved, device), 0
    for pairs in stream_pairs(source, options, batch_size, with_others=True):
        is_faulty = np.array([bool(fault) for fault in pairs.faults])
        is_blank = has_blank(pairs.first, pairs.second) & ~is_faulty
        probabilities = classifier.probabilities(pairs.first, pairs.second)
        matches = pd.Series(classifier.matches(probabilities))
        found = {
            "probability": np.where(is_faulty, np.nan, probabilities),
            "predicted_label": matches.astype("Int64").mask(is_faulty)
            if is_faulty.any()
            else matches,
            "reason": np.where(is_blank, "a blank text", pairs.faults),
        }
        blanks += int(is_blank.sum())
        yield with_other_columns(pd.DataFrame(pairs.columns() | found), pairs, source)
    warn_of_blanks(blanks)


def warn_of_blanks(count: int) -> None:
    """Say how many pairs had a blank text, if any had."""
    if count:
        _log.warning("Pairs with a blank text, which are never a match: %s.", f"{count:,}")


def write_predictions(batches: Iterable[pd.DataFrame], out: Path) -> int:
    """Write a CSV file, which appears only once it is whole. Returns the number of pairs."""
    count = 0
    with atomic.replacing(out) as file:
        for batch in batches:
            file.write(as_csv(batch, header=not count).encode())
            count += len(batch)
            _log.info("Scored %s pairs.", f"{count:,}")
    return count
