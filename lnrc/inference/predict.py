"""`lnrc.predict`, `lnrc.match` and `lnrc.load`: scoring pairs with a saved model."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lnrc.auditing.review import is_review
from lnrc.config.dataset import ListOptions, UnlabelledOptions
from lnrc.inference.classifier import Classifier, has_blank
from lnrc.inference.index import Index, Matcher
from lnrc.inference.model_folder import check_threshold, load_model
from lnrc.reading.destinations import checked_output
from lnrc.reading.formats.nested import as_text
from lnrc.reading.formats.opening import Readable, Source, as_source
from lnrc.reading.lists import read_lists
from lnrc.reading.other_columns import with_other_columns
from lnrc.reading.pairs import stream_pairs
from lnrc.utils import atomic
from lnrc.utils.arrays import Floats
from lnrc.utils.errors import InputError
from lnrc.utils.spreadsheet import as_csv

Pairs = Iterable[Sequence[str]] | pd.DataFrame
Texts = Iterable[str] | Source
_AT_ONCE = 10_000
_log = logging.getLogger(__name__)


@overload
def predict(model: str | Path, pairs: Source, *, out: str | Path, **options: Any) -> int: ...
@overload
def predict(model: str | Path, pairs: Source, **options: Any) -> pd.DataFrame: ...
def predict(
    model: str | Path,
    pairs: Source,
    *,
    out: str | Path | None = None,
    threshold: float | None = None,
    batch_size: int = _AT_ONCE,
    plug_in: str | None = None,
    device: str = "auto",
    **options: Any,
) -> pd.DataFrame | int:
    """Score the pairs of a file or a DataFrame with the model in a folder.

    Returns a row for each record, under the DataFrame's index if one was given. With `out`, the
    rows are streamed to that CSV file, and their number is returned. A probability at or above
    `threshold`, or else the model's own, is a match.
    """
    if "positive_label" in options:
        raise InputError("Labels play no part in a prediction. Leave out --positive-label.")
    if batch_size < 1:
        raise InputError("The batch size must be at least 1.")
    check_threshold(threshold)
    source, reading = as_source(pairs), UnlabelledOptions.parse(options)
    target, saved = _target(out, source) if out else None, load_model(model, plug_in)
    saved = saved if threshold is None else saved.with_card(threshold=threshold)
    batches = _predictions(Classifier(saved, device), source, reading, batch_size)
    if not target:
        frame = pd.concat(batches, ignore_index=True)
        return frame if isinstance(source, Path) else frame.set_axis(source.index[frame.row])
    count = 0
    with atomic.replacing(target) as file:
        for batch in batches:
            file.write(as_csv(batch, header=not count).encode())
            count += len(batch)
            _log.info("Scored %s pairs.", f"{count:,}")
    return count


def match(
    model: str | Path,
    texts: Texts,
    catalogue: Texts | None = None,
    *,
    out: str | Path | None = None,
    plug_in: str | None = None,
    device: str = "auto",
    keep_boilerplate: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Call `match` of the model in a folder. With `out`, the rows are also written as CSV."""
    target = _target(out, texts, catalogue) if out else None
    loaded = load(model, plug_in=plug_in, device=device, keep_boilerplate=keep_boilerplate)
    found = loaded.match(texts, catalogue, **options)
    if target:
        atomic.write(target, as_csv(found))
    return found


def load(
    model: str | Path,
    *,
    plug_in: str | None = None,
    device: str = "auto",
    keep_boilerplate: bool = False,
) -> "LoadedModel":
    """Read the model in a folder once, for many calls of its methods.

    With `keep_boilerplate`, a list's texts are compared with greetings, signatures and all.
    """
    saved = load_model(model, plug_in)
    if keep_boilerplate:
        saved = saved.with_card(lists=saved.card.lists.keeping_boilerplate())
    return LoadedModel(Classifier(saved, device))


class LoadedModel:
    """Scores a list of pairs of texts, or a DataFrame: one result for each, in order.

    A frame's columns are found as a file's are, unless `text_columns` names them. `index` holds
    texts by their ids, and is empty at first.
    """

    def __init__(self, classifier: Classifier) -> None:
        self._classifier, self._matcher = classifier, Matcher(classifier)
        self.index = Index(classifier)

    def predict_proba(self, pairs: Pairs, *, text_columns: Sequence[str] | None = None) -> Floats:
        """Return a row for each pair: the probability of no match, and that of a match."""
        match = self._probabilities(pairs, text_columns)
        return np.column_stack([1 - match, match])

    def predict(
        self, pairs: Pairs, *, text_columns: Sequence[str] | None = None
    ) -> NDArray[np.int64]:
        """Return 1 for each pair that reaches the model's threshold, and 0 for any other."""
        return self._classifier.card.matches(self._probabilities(pairs, text_columns))

    def match(
        self,
        texts: Texts,
        catalogue: Texts | None = None,
        *,
        top: int | None = None,
        threshold: float | None = None,
        grouped: bool = False,
        **options: Any,
    ) -> pd.DataFrame:
        """Find the duplicates among texts, or each one's best matches in a `catalogue`.

        Each is a list, a dict or a Series by ids, a DataFrame or a file. `options` say how it is
        read, as `text_column` does. Only each text's nearest are scored: at least ten, or `top`.
        With `grouped`, the list itself is returned, with `group` and `keep`.
        """
        if grouped and catalogue is not None:
            raise InputError("--grouped is for the duplicates within one list. Give only one.")
        sources = [_as_table(each) for each in (texts, catalogue) if each is not None]
        asked, *known = read_lists(sources, ListOptions.parse(options))
        return self._matcher.match(asked, known[0] if known else None, top, threshold, grouped)

    def _probabilities(self, pairs: Pairs, text_columns: Sequence[str] | None) -> Floats:
        both = _of_frame(pairs, text_columns) if isinstance(pairs, pd.DataFrame) else _listed(pairs)
        first, second = [a for a, _ in both], [b for _, b in both]
        parts = (slice(start, start + _AT_ONCE) for start in range(0, len(both), _AT_ONCE))
        found = [self._classifier.probabilities(first[part], second[part]) for part in parts]
        _warn_of_blanks(int(has_blank(first, second).sum()))
        return np.concatenate([np.empty(0), *found])


def _target(out: str | Path, *inputs: object) -> Path:
    if is_review(target := checked_output(out, [*inputs], ".csv")):
        raise InputError(f"{target} is an audit, which may hold a review. Give --out another name.")
    return target


def _as_table(texts: Texts) -> Source:
    if isinstance(texts, Source):
        return texts
    if isinstance(texts, Mapping) and any(map(pd.api.types.is_list_like, texts.values())):
        raise InputError("A dict must hold one text under each id. Give a table as a DataFrame.")
    if isinstance(texts, Mapping | pd.Series):
        return pd.Series(texts).to_frame("text")
    listed = [*texts]
    are_records = listed and all(isinstance(each, Mapping) for each in listed)
    return pd.DataFrame(listed if are_records else {"text": listed})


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


def _predictions(
    classifier: Classifier, source: Readable, options: UnlabelledOptions, batch_size: int
) -> Iterator[pd.DataFrame]:
    """Score a file's pairs. A record that is not a pair gets no probability, and a reason."""
    blanks = 0
    for pairs in stream_pairs(source, options, batch_size, with_others=True):
        is_faulty = np.array([bool(fault) for fault in pairs.faults])
        is_blank = has_blank(pairs.first, pairs.second) & ~is_faulty
        probabilities = classifier.probabilities(pairs.first, pairs.second)
        matches = pd.Series(classifier.card.matches(probabilities))
        matches = matches.astype("Int64").mask(is_faulty) if is_faulty.any() else matches
        found = {
            "probability": np.where(is_faulty, np.nan, probabilities),
            "predicted_label": matches,
            "reason": np.where(is_blank, "a blank text", pairs.faults),
        }
        blanks += int(is_blank.sum())
        yield with_other_columns(pd.DataFrame(pairs.columns() | found), pairs, source)
    _warn_of_blanks(blanks)


def _warn_of_blanks(count: int) -> None:
    if count:
        _log.warning("Pairs with a blank text, which are never a match: %s.", f"{count:,}")
