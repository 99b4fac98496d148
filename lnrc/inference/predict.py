"""Predictions for a file, a batch at a time, and for pairs in memory with a model that is kept."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lnrc.config.dataset import ListOptions, UnlabelledOptions
from lnrc.inference.classifier import Classifier, has_blank
from lnrc.inference.matching import match_lists
from lnrc.reading.formats.nested import as_text
from lnrc.reading.formats.opening import Readable
from lnrc.reading.lists import read_lists
from lnrc.reading.other_columns import with_other_columns
from lnrc.reading.pairs import stream_pairs
from lnrc.utils import atomic
from lnrc.utils.arrays import Floats
from lnrc.utils.errors import InputError
from lnrc.utils.spreadsheet import as_csv

Pairs = Iterable[Sequence[str]] | pd.DataFrame

Texts = Iterable[str] | pd.DataFrame | str | Path
_AT_ONCE = 10_000


class LoadedModel:
    """Scores a list of pairs of texts, or a DataFrame: one result for each, in order.

    A frame's columns are found as a file's are, unless `text_columns` names them.
    """

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    def predict_proba(self, pairs: Pairs, *, text_columns: Sequence[str] | None = None) -> Floats:
        """Return a row for each pair: the probability of no match, and that of a match."""
        match = self._probabilities(pairs, text_columns)
        return np.column_stack([1 - match, match])

    def predict(
        self, pairs: Pairs, *, text_columns: Sequence[str] | None = None
    ) -> NDArray[np.int64]:
        """Return 1 for each pair that reaches the model's threshold, and 0 for any other."""
        return self._classifier.matches(self._probabilities(pairs, text_columns))

    def match(
        self,
        texts: Texts,
        catalogue: Texts | None = None,
        *,
        top: int | None = None,
        threshold: float | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Find the duplicates among texts, or each one's best matches in a `catalogue`.

        Each is a list, a Series, a DataFrame or a file. `options` say how it is read, as
        `text_column` does. Only each text's ten nearest, or its `top` nearest, are scored.
        """
        check_threshold(threshold)
        sources = [_readable(each) for each in (texts, catalogue) if each is not None]
        asked, *known = read_lists(sources, ListOptions.parse(options))
        return match_lists(self._classifier, asked, known[0] if known else None, top, threshold)

    def _probabilities(self, pairs: Pairs, text_columns: Sequence[str] | None) -> Floats:
        both = _of_frame(pairs, text_columns) if isinstance(pairs, pd.DataFrame) else _listed(pairs)
        found: list[Floats] = [np.empty(0)]
        blanks = 0
        for start in range(0, len(both), _AT_ONCE):
            first, second = zip(*both[start : start + _AT_ONCE], strict=True)
            found.append(self._classifier.probabilities(first, second))
            blanks += int(has_blank(first, second).sum())
        warn_of_blanks(blanks)
        return np.concatenate(found)


def check_threshold(threshold: float | None) -> None:
    """Refuse a threshold that is no probability."""
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"--threshold is a probability, from 0 to 1, and not {threshold:g}.")


def _readable(texts: Texts) -> Readable:
    if isinstance(texts, str | Path):
        return Path(texts).expanduser()
    return texts if isinstance(texts, pd.DataFrame) else pd.DataFrame({"text": [*texts]})


def _listed(pairs: Iterable[Any]) -> list[tuple[str, str]]:
    listed: list[tuple[str, str]] = []
    for pair in pairs:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise InputError(
                f"Item {len(listed)} is not a pair of texts. "
                'Give a list of pairs, as in [("How much?", "What is the price?")].'
            )
        first, second = ("" if text is pd.NA else as_text(text) for text in pair)
        listed.append((first, second))
    return listed


def _of_frame(frame: pd.DataFrame, text_columns: Sequence[str] | None) -> list[tuple[str, str]]:
    if not len(frame) or (text_columns is None and frame.shape[1] == 2):
        return _listed(frame.astype(object).where(frame.notna(), None).to_numpy())
    options = UnlabelledOptions.parse({"text_columns": text_columns, "max_rejected": 0})
    batches = stream_pairs(frame, options, len(frame))
    both = [pair for batch in batches for pair in zip(batch.first, batch.second, strict=True)]
    if len(both) != len(frame):
        raise InputError(
            f"The frame's {len(frame):,} rows hold {len(both):,} pairs. Name two `text_columns`, "
            "or use `lnrc.predict`, which says which row each pair is from."
        )
    return both


_log = logging.getLogger(__name__)


def predictions(
    classifier: Classifier,
    source: Readable,
    options: UnlabelledOptions,
    batch_size: int,
) -> Iterator[pd.DataFrame]:
    """Score a file's pairs. A record that is not a pair gets no probability, and a reason."""
    if batch_size < 1:
        raise InputError("The batch size must be at least 1.")
    blanks = 0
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
