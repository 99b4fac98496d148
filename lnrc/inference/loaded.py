"""`lnrc.load`: a model that stays in memory, with scikit-learn's two ways to predict."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lnrc.config.dataset import UnlabelledOptions
from lnrc.data.pairs import stream_pairs
from lnrc.data.readers.nested import as_text
from lnrc.inference.classifier import Classifier, has_blank
from lnrc.inference.predict import warn_of_blanks
from lnrc.utils.arrays import Floats
from lnrc.utils.errors import InputError

Pairs = Iterable[Sequence[str]] | pd.DataFrame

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
