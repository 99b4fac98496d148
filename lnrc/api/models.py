"""Auditing labels, training a model and using it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from lnrc.api.files import file_options
from lnrc.api.targets import cleaned_target, table_target
from lnrc.utils.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from lnrc.auditing.audit import Audit
    from lnrc.config.resources import Resources
    from lnrc.config.spec import TrainSpec
    from lnrc.data.readers.formats import Readable
    from lnrc.inference.loaded import LoadedModel
    from lnrc.inference.train import Trained
    from lnrc.search.space import SearchSpace

    Pairs = str | Path | pd.DataFrame

Entry = str | Mapping[str, Any]

AUDIT_EPOCHS = 4


def audit(
    pairs: "Pairs",
    *,
    out: str | Path | None = None,
    quick: bool = False,
    encoder: str | None = None,
    probabilities: str | None = None,
    corrections: "Pairs | None" = None,
    cleaned: str | Path | None = None,
    overwrite: bool = True,
    model: Entry | None = None,
    epochs: int | None = None,
    device: str = "auto",
    engine: str = "auto",
    **options: Any,
) -> "Audit":
    """Rank the pairs of a file or a DataFrame by how likely their label is wrong.

    The result's `table` has the rows. With `out`, they are written as CSV or xlsx, with a page
    beside it. `quick` skips the network. `probabilities` names a column with your own model's
    held-out ones. `cleaned` is where to write the input again, with the labels that were reviewed
    in `out` or in `corrections`. Without `overwrite`, `out` replaces only an audit of the same
    pairs. `options` say how the file is read.
    """
    from lnrc.auditing.audit import AuditRequest, audit_file

    source, dataset = _source(pairs), file_options(options)
    target = table_target(out, source, ".csv", ".xlsx") if out else None
    if quick and (model is not None or epochs is not None or engine != "auto"):
        raise InputError("--quick trains no network. Leave out --model, --epochs and --engine.")
    guided = {
        "method": "guided",
        "model": model,
        "epochs": AUDIT_EPOCHS if epochs is None else epochs,
    }
    reviewed = None if corrections is None else _source(corrections)
    request = AuditRequest(
        network=None if quick else _plan(guided)[1].first,
        encoder=str(encoder) if encoder else None,
        probabilities=probabilities,
        resources=_resources(device, engine),
        corrections=reviewed,
        out=target,
        cleaned=cleaned_target(cleaned, source, target, reviewed) if cleaned else None,
        overwrite=overwrite,
    )
    return audit_file(source, dataset, request)


def train(
    pairs: "Pairs",
    overrides: Iterable[str] = (),
    *,
    out: str | Path,
    dev: "Pairs | None" = None,
    test: "Pairs | None" = None,
    method: Entry = "guided",
    encoder: str | None = None,
    model: Entry | None = None,
    epochs: int | None = None,
    trials: int | None = None,
    noise_rate: float | None = None,
    corrections: "Pairs | None" = None,
    target_precision: float | None = None,
    seed: int = 0,
    device: str = "auto",
    engine: str = "auto",
    **options: Any,
) -> "Trained":
    """Train on a file or a DataFrame, and write the model to the folder `out`.

    `method` and `model` are written as in a spec, and `overrides` are KEY=VALUE strings for the
    model, the training and the search. `noise_rate` is for methods that must be told one. With
    `trials`, the learning rate, the dropout and the method's parameters are searched by halving.
    `encoder` adds a pretrained one to the label model of `guided` or `lexical`.
    """
    from lnrc.inference.train import TrainRequest, train_model

    dataset = file_options(options)
    method = _with_encoder(method, encoder) if encoder else method
    values = {"method": method, "model": model, "epochs": epochs, "trials": trials}
    spec, space = _plan(values | {"search": {"pruner": "halving"}}, overrides, noise_rate)
    reviewed = None if corrections is None else _source(corrections)
    request = TrainRequest(
        space,
        spec.trials,
        spec.search,
        seed,
        _resources(device, engine),
        reviewed,
        target_precision,
    )
    given = {"train": pairs, "dev": dev, "test": test}
    sources = {name: _source(each) for name, each in given.items() if each is not None}
    return train_model(sources, dataset, request, Path(out).expanduser())


@overload
def predict(model: str | Path, pairs: "Pairs", *, out: str | Path, **options: Any) -> int: ...
@overload
def predict(model: str | Path, pairs: "Pairs", **options: Any) -> "pd.DataFrame": ...
def predict(
    model: str | Path,
    pairs: "Pairs",
    *,
    out: str | Path | None = None,
    threshold: float | None = None,
    batch_size: int = 10_000,
    plug_in: str | None = None,
    device: str = "auto",
    **options: Any,
) -> "pd.DataFrame | int":
    """Score the pairs of a file or a DataFrame with the model in a folder.

    Returns a row for each record, under the DataFrame's index if one was given. With `out`, the
    rows are streamed to that CSV file, and their number is returned. A probability at or above
    `threshold`, or else the model's own, is a match.
    """
    import pandas as pd

    from lnrc.auditing.review import is_review
    from lnrc.config.dataset import UnlabelledOptions
    from lnrc.inference.model_folder import load_model
    from lnrc.inference.predict import predictions, write_predictions
    from lnrc.training.hardware import choose_device

    if "positive_label" in options:
        raise InputError("Labels play no part in a prediction. Leave out --positive-label.")
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"--threshold is a probability, from 0 to 1, and not {threshold:g}.")
    source, reading = _source(pairs), UnlabelledOptions.parse(options)
    target = table_target(out, source, ".csv") if out else None
    if target and is_review(target):
        raise InputError(f"{target} is an audit, which may hold a review. Give --out another name.")
    saved = load_model(Path(model).expanduser(), plug_in)
    saved = saved if threshold is None else saved.with_card(threshold=threshold)
    batches = predictions(saved, source, reading, batch_size, choose_device(device))
    if target:
        return write_predictions(batches, target)
    frame = pd.concat(batches, ignore_index=True)
    return frame if isinstance(source, Path) else frame.set_axis(source.index[frame.row])


def load(model: str | Path, *, plug_in: str | None = None, device: str = "auto") -> "LoadedModel":
    """Read the model in a folder once, for many calls of its `predict` and `predict_proba`."""
    from lnrc.inference.classifier import Classifier
    from lnrc.inference.loaded import LoadedModel
    from lnrc.inference.model_folder import load_model
    from lnrc.training.hardware import choose_device

    saved = load_model(Path(model).expanduser(), plug_in)
    return LoadedModel(Classifier(saved, choose_device(device)))


def export(
    spec: str | Path | Mapping[str, Any],
    overrides: Iterable[str] = (),
    *,
    sweep: str | Path,
    out: str | Path,
    dataset: str | None = None,
    noise: str | float | None = None,
    method: str | None = None,
    seed: int | None = None,
) -> str:
    """Write a winner of the sweep in the folder `sweep` as a model. Returns its cell's name.

    Without `method`, the one with the best dev score is taken, and without `seed` the first.
    """
    from lnrc.config.spec_file import load_spec
    from lnrc.data.readers.labels import number
    from lnrc.inference.export import export_model
    from lnrc.store.folder import SweepFolder

    rate = number(str(noise))
    tag = None if noise is None else str(noise) if rate is None else f"{rate:g}"
    wanted = {"dataset": dataset, "noise": tag, "method": method}
    return export_model(
        load_spec(spec, overrides), SweepFolder(sweep), wanted, seed, Path(out).expanduser()
    )


def _plan(
    values: dict[str, Any], overrides: Iterable[str] = (), noise_rate: float | None = None
) -> "tuple[TrainSpec, SearchSpace]":
    """Check a method, a model and keys of training, for labels that are noisy as given."""
    from lnrc.config.noise import Noise
    from lnrc.config.spec_file import load_train_spec
    from lnrc.search.plan import plan_one_method

    noise = Noise.parse({"kind": "given", "assumed": noise_rate}, "--noise-rate")
    spec = load_train_spec(values, overrides)
    return spec, plan_one_method(spec, noise)


def _with_encoder(method: Entry, encoder: str) -> Entry:
    entry: dict[str, Any] = {"name": method} if isinstance(method, str) else dict(method)
    if entry.get("name") not in ("guided", "lexical"):
        raise InputError(
            f"--encoder serves the methods guided and lexical, not {entry.get('name')}. "
            f"To fine-tune it with another method, give --model hf:{encoder}."
        )
    return entry | {"params": {**entry.get("params", {}), "encoder": str(encoder)}}


def _resources(device: str, engine: str) -> "Resources":
    from lnrc.config.resources import Resources
    from lnrc.training.hardware import choose_device

    return Resources.parse({"device": choose_device(device).type, "engine": engine})


def _source(pairs: "Pairs") -> "Readable":
    return Path(pairs).expanduser() if isinstance(pairs, str | os.PathLike) else pairs
