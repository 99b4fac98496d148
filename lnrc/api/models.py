"""`audit`, `train`, `export` and `threshold`: from labelled pairs to wrong labels and a model."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lnrc.api.files import Pairs, as_source, file_options
from lnrc.api.targets import cleaned_target, table_target
from lnrc.auditing.audit import Audit, AuditRequest, audit_file
from lnrc.config.dataset import Dataset, ReadOptions
from lnrc.config.noise import Noise
from lnrc.config.resources import Resources
from lnrc.config.spec import TrainSpec
from lnrc.config.spec_file import load_spec, load_train_spec
from lnrc.inference.model_folder import check_model_destination, load_model
from lnrc.methods import METHODS
from lnrc.plugins.registry import find_method
from lnrc.reading.labels import number
from lnrc.reading.pairs import read_pairs
from lnrc.search.plan import Cell, plan_one_method
from lnrc.search.space import SearchSpace
from lnrc.shipping.export import export_model
from lnrc.shipping.rethreshold import rethreshold
from lnrc.shipping.thresholds import Aim, Threshold
from lnrc.shipping.train import Trained, train_model
from lnrc.shipping.training_data import load_training_data
from lnrc.store.folder import SweepFolder
from lnrc.store.records import TableCell
from lnrc.training.hardware import choose_device
from lnrc.utils.errors import InputError
from lnrc.utils.metrics import METRICS

Entry = str | Mapping[str, Any]

AUDIT_EPOCHS = 4
_log = logging.getLogger(__name__)


def audit(
    pairs: Pairs,
    *,
    out: str | Path | None = None,
    quick: bool = False,
    encoder: str | None = None,
    probabilities: str | None = None,
    corrections: Pairs | None = None,
    cleaned: str | Path | None = None,
    overwrite: bool = True,
    model: Entry | None = None,
    epochs: int | None = None,
    device: str = "auto",
    engine: str = "auto",
    **options: Any,
) -> Audit:
    """Rank the pairs of a file or a DataFrame by how likely their label is wrong.

    The result's `table` has the rows. With `out`, they are written as CSV or xlsx, with a page
    beside it. `quick` skips the network. `probabilities` names a column with your own model's
    held-out ones. `cleaned` is where to write the input again, with the labels that were reviewed
    in `out` or in `corrections`. Without `overwrite`, `out` replaces only an audit of the same
    pairs. `options` say how the file is read.
    """

    source, dataset = as_source(pairs), file_options(options)
    target = table_target(out, source, ".csv", ".xlsx") if out else None
    if quick and (model is not None or epochs is not None or engine != "auto"):
        raise InputError("--quick trains no network. Leave out --model, --epochs and --engine.")
    guided = {
        "method": "guided",
        "model": model,
        "epochs": AUDIT_EPOCHS if epochs is None else epochs,
    }
    reviewed = None if corrections is None else as_source(corrections)
    request = AuditRequest(
        network=None if quick else replace(_plan(guided)[1].first, selection="labels"),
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
    pairs: Pairs,
    overrides: Iterable[str] = (),
    *,
    out: str | Path,
    dev: Pairs | None = None,
    test: Pairs | None = None,
    method: Entry = "guided",
    encoder: str | None = None,
    model: Entry | None = None,
    epochs: int | None = None,
    trials: int | None = None,
    noise_rate: float | None = None,
    corrections: Pairs | None = None,
    metric: str | None = None,
    target_precision: float | None = None,
    target_recall: float | None = None,
    split_by: str = "pair",
    seed: int = 0,
    device: str = "auto",
    engine: str = "auto",
    **options: Any,
) -> Trained:
    """Train on a file or a DataFrame, and write the model to the folder `out`.

    `method` and `model` are written as in a spec, and `overrides` are KEY=VALUE strings for the
    model, the training and the search. `noise_rate` is for methods that must be told one. With
    `trials`, the learning rate, the dropout and the method's parameters are searched by halving.
    `encoder` adds a pretrained one to the label model of `guided` or `lexical`. The threshold is
    set for a `metric`, a `target_precision` or a `target_recall`, on the estimated true labels.
    """
    aim = _aim(metric, target_precision, target_recall)
    dataset = Dataset.parse(file_options(options).model_dump() | {"split_by": split_by})
    method = _with_encoder(method, encoder) if encoder else method
    values = {"method": method, "model": model, "epochs": epochs, "trials": trials}
    search = {"pruner": "halving", "metric": aim.metric or "accuracy"}
    spec, space = _plan(values | {"search": search}, overrides, noise_rate)
    if aim == Aim() and METRICS[spec.search.metric].moves_threshold:
        aim = _aim(spec.search.metric, None, None)
    check_model_destination(target := Path(out).expanduser())
    resources, given = _resources(device, engine), {"dev": dev, "test": test}
    held_out = dataset.model_copy(update={"group_column": None, "annotator_column": None})
    files = {"train": read_pairs(as_source(pairs), dataset, with_ties=True)}
    files |= {k: read_pairs(as_source(v), held_out) for k, v in given.items() if v is not None}
    data = load_training_data(
        files, dataset, None if corrections is None else as_source(corrections)
    )
    place = TableCell(dataset="pairs", noise=space.first.noise, model="", method="", title="")
    cell = Cell(place, data.corpus, space, spec.trials, [seed], spec.search)
    return train_model(cell, data, resources, aim, target)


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
    metric: str | None = None,
    target_precision: float | None = None,
    target_recall: float | None = None,
) -> str:
    """Write a winner of the sweep in the folder `sweep` as a model. Returns its cell's name.

    Without `method`, the one with the best dev score is taken, and without `seed` the first. The
    threshold is set as by `train`, and by default for the sweep's metric.
    """
    aim = _aim(metric, target_precision, target_recall)
    rate = number(str(noise))
    tag = None if noise is None else str(noise) if rate is None else f"{rate:g}"
    wanted = {"dataset": dataset, "noise": tag, "method": method}
    return export_model(
        load_spec(spec, overrides), SweepFolder(sweep), wanted, seed, aim, Path(out).expanduser()
    )


def threshold(
    model: str | Path,
    checked: Pairs,
    *,
    metric: str | None = None,
    target_precision: float | None = None,
    target_recall: float | None = None,
    plug_in: str | None = None,
    device: str = "auto",
    **options: Any,
) -> Threshold:
    """Set the threshold of the model in a folder again, on pairs whose labels are right."""
    aim, folder = _aim(metric, target_precision, target_recall), Path(model).expanduser()
    dataset = file_options(options, {*ReadOptions.key_names()} - {"group_column"})
    pairs = read_pairs(as_source(checked), dataset, with_others=True)
    if error := pairs.excess_rejections(dataset.max_rejected):
        raise InputError(error)
    if left_out := pairs.rows - len(pairs):
        _log.warning("%s: rows that are rejected or have no verdict: %d.", pairs.name, left_out)
    return rethreshold(load_model(folder, plug_in), pairs, aim, choose_device(device), folder)


def _aim(metric: str | None, precision: float | None, recall: float | None) -> Aim:
    return Aim.parse({"metric": metric, "target_precision": precision, "target_recall": recall})


def _plan(
    values: dict[str, Any], overrides: Iterable[str] = (), noise_rate: float | None = None
) -> tuple[TrainSpec, SearchSpace]:
    """Check a method, a model and keys of training, for labels that are noisy as given."""
    noise = Noise.parse({"kind": "given", "assumed": noise_rate}, "--noise-rate")
    spec = load_train_spec(values, overrides)
    return spec, plan_one_method(spec, noise)


def _with_encoder(method: Entry, encoder: str) -> Entry:
    entry: dict[str, Any] = {"name": method} if isinstance(method, str) else dict(method)
    if "encoder" not in find_method(str(entry.get("name"))).key_names():
        served = [name for name, kind in METHODS.items() if "encoder" in kind.key_names()]
        raise InputError(
            f"--encoder serves the methods {' and '.join(served)}, not {entry.get('name')}. "
            f"To fine-tune it with another method, give --model hf:{encoder}."
        )
    return entry | {"params": {**entry.get("params", {}), "encoder": str(encoder)}}


def _resources(device: str, engine: str) -> Resources:
    return Resources.parse({"device": choose_device(device).type, "engine": engine})
