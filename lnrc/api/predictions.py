"""`lnrc.predict`, `lnrc.match` and `lnrc.load`: scoring pairs with a saved model."""

from pathlib import Path
from typing import Any, overload

import pandas as pd

from lnrc.api.files import Pairs, as_source
from lnrc.api.targets import table_target
from lnrc.auditing.review import is_review
from lnrc.config.dataset import UnlabelledOptions
from lnrc.inference.classifier import Classifier
from lnrc.inference.model_folder import load_model
from lnrc.inference.predict import (
    LoadedModel,
    Texts,
    check_threshold,
    predictions,
    write_predictions,
)
from lnrc.reading.formats.opening import Readable
from lnrc.training.hardware import choose_device
from lnrc.utils import atomic
from lnrc.utils.errors import InputError
from lnrc.utils.spreadsheet import as_csv


@overload
def predict(model: str | Path, pairs: Pairs, *, out: str | Path, **options: Any) -> int: ...
@overload
def predict(model: str | Path, pairs: Pairs, **options: Any) -> pd.DataFrame: ...
def predict(
    model: str | Path,
    pairs: Pairs,
    *,
    out: str | Path | None = None,
    threshold: float | None = None,
    batch_size: int = 10_000,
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
    check_threshold(threshold)
    source, reading = as_source(pairs), UnlabelledOptions.parse(options)
    target = _target(out, source) if out else None
    saved = load_model(Path(model).expanduser(), plug_in)
    saved = saved if threshold is None else saved.with_card(threshold=threshold)
    batches = predictions(Classifier(saved, choose_device(device)), source, reading, batch_size)
    if target:
        return write_predictions(batches, target)
    frame = pd.concat(batches, ignore_index=True)
    return frame if isinstance(source, Path) else frame.set_axis(source.index[frame.row])


def match(
    model: str | Path,
    texts: Texts,
    catalogue: Texts | None = None,
    *,
    out: str | Path | None = None,
    plug_in: str | None = None,
    device: str = "auto",
    **options: Any,
) -> pd.DataFrame:
    """Call `match` of the model in a folder. With `out`, the rows are also written as CSV."""
    files = [as_source(each) for each in (texts, catalogue) if isinstance(each, str | Path)]
    target = _target(out, pd.DataFrame(), *files) if out else None
    found = load(model, plug_in=plug_in, device=device).match(texts, catalogue, **options)
    if target:
        atomic.write(target, as_csv(found))
    return found


def _target(out: str | Path, *sources: Readable) -> Path:
    target, *_ = (table_target(out, source, ".csv") for source in sources)
    if is_review(target):
        raise InputError(f"{target} is an audit, which may hold a review. Give --out another name.")
    return target


def load(model: str | Path, *, plug_in: str | None = None, device: str = "auto") -> LoadedModel:
    """Read the model in a folder once, for many calls of its `predict` and `predict_proba`."""
    saved = load_model(Path(model).expanduser(), plug_in)
    return LoadedModel(Classifier(saved, choose_device(device)))
