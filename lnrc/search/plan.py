"""From a spec to its cells. Every fault of a spec is found here, before anything is trained."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from lnrc.config.dataset import TextOptions
from lnrc.config.noise import Noise
from lnrc.config.spec import MethodEntry, Spec, TrainSpec
from lnrc.config.training import TrainConfig
from lnrc.data.corpus import Corpus
from lnrc.data.loading import load_corpora
from lnrc.methods import METHODS
from lnrc.models.base import Model
from lnrc.plugins.contract import check_method, check_model
from lnrc.plugins.registry import find_method
from lnrc.search.space import SearchSpace, make_space, model_and_training
from lnrc.store.records import Manifest, TableCell
from lnrc.training.run import RunConfig
from lnrc.utils.digests import digest, digest_arrays
from lnrc.utils.errors import InputError, repeated, unknown

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cell:
    """One search: a method on a data set under one noise, with its trials and its seeds."""

    place: TableCell
    corpus: Corpus
    space: SearchSpace
    trials: int
    seeds: list[int]

    def recipe(self) -> dict[str, Any]:
        """Return as JSON all that decides the cell's suggestions. Their number does not."""
        method = self.space.first.method
        return {
            **self.space.first.recipe(self.corpus),
            "overlap": digest_arrays(self.corpus.overlap),
            "method": method.name,
            **({"code": method.code} if method.code else {}),
            "first": self.space.first_params,
            "space": {name: axis.recipe for name, axis in self.space.axes.items()},
        }


@dataclass(frozen=True)
class Plan:
    """A sweep's `sweep.json`, and its cells by key. Table cells that ask the same share one."""

    manifest: Manifest
    cells: dict[str, Cell]


# A cell of a table or a figure, and its search space unless it is skipped.
_Wanted = tuple[TableCell, SearchSpace | None]


def make_plan(spec: Spec) -> Plan:
    """Check a spec's models and methods, and only then load its data."""
    model, training = model_and_training(spec)
    wanted = [*_table_cells(spec, model, training), *_figure_points(spec, model, training)]
    if not (rows := {place.method: space.first for place, space in wanted if space}):
        raise InputError(
            "Every cell is skipped, because these methods are not run at a noise rate of 0. "
            "Add a rate such as noise_rates=[0.2], or set skip_clean=false."
        )
    _check_plug_ins([*rows.values()], next(iter(spec.datasets.values())).vector_size)
    loaded = load_corpora(spec.datasets)
    for name, (_, summary) in loaded.items():
        _log.info("%s: %s", name, summary.describe())
    places, cells = [], dict[str, Cell]()
    for place, space in wanted:
        if space:
            cell = Cell(place, loaded[place.dataset][0], space, spec.trials, [*range(spec.seeds)])
            key = digest(cell.recipe())
            place = place.model_copy(update={"cell": key})
            cells.setdefault(key, replace(cell, place=place))
        places.append(place)
    manifest = Manifest(
        title=spec.title,
        model=model.recipe(),
        protocol=training.model_dump(),
        trials=spec.trials,
        seeds=spec.seeds,
        datasets={name: summary for name, (_, summary) in loaded.items()},
        places=places,
        curves=spec.curves,
    )
    return Plan(manifest, cells)


def plan_one_method(spec: TrainSpec, noise: Noise) -> SearchSpace:
    """Check one method and its model as those of a sweep are checked, and return its space."""
    kind = find_method(spec.method.name)
    space = make_space(spec.method, kind, *model_and_training(spec, spec.method), noise)
    _check_plug_ins([space.first], TextOptions().vector_size)
    return space


def _check_plug_ins(rows: list[RunConfig], vector_size: int) -> None:
    """Run the contract on each plug-in. A plug-in method may count on a plug-in model."""
    for model in {row.model for row in rows if row.model.code}:
        check_model(model, vector_size)
    for row in rows:
        if row.method.code:
            own = row.model if row.model.code else None
            check_method(row.method, row.training.epochs, own, vector_size)


def _table_cells(spec: Spec, model: Model, training: TrainConfig) -> Iterator[_Wanted]:
    rows = [(entry, find_method(entry.name)) for entry in spec.methods]
    if problem := repeated(entry.label or kind.name for entry, kind in rows):
        raise InputError(f"methods: {problem} Give each entry of one method its own `label`.")
    settings = {}
    for entry, kind in rows:
        own = (
            model_and_training(spec, entry) if entry.model or entry.training else (model, training)
        )
        if own != (model, training) and not entry.label:
            raise InputError(f"{kind.name} has its own model or training. Say so in a `label`.")
        settings[entry.label or kind.name] = own
    for dataset, noise, (entry, kind) in product(spec.datasets, spec.noise_rates, rows):
        label = entry.label or kind.name
        space = make_space(entry, kind, *settings[label], noise)
        assumed = "rho" in entry.params or "rho" in space.axes or noise.kind == "given"
        place = TableCell(
            dataset=dataset,
            noise=noise,
            model=space.first.model.label,
            method=label,
            title=entry.label or vars(kind).get("title") or kind.name,
            paper_row=label if label == kind.name and space.first.model.name == "re2" else None,
            told_noise_rate="rho" in kind.key_names() and not assumed,
        )
        skipped = kind.needs_noise and noise.rate == 0 and spec.skip_clean and not assumed
        yield place, None if skipped else space


def _figure_points(spec: Spec, model: Model, training: TrainConfig) -> Iterator[_Wanted]:
    """Vary one parameter at a time, of the built-in method that declares figures."""
    if (figures := spec.figures) is None:
        return
    noise = Noise(rate=figures.noise_rate)
    (kind,) = (kind for kind in METHODS.values() if kind.figure_grids(training.epochs))
    grids = kind.figure_grids(training.epochs)
    for name, values in (grids | figures.grids).items():
        if name not in grids:
            raise InputError(f"figures: {unknown('key', name, ['dataset', 'noise_rate', *grids])}")
        entries = (
            MethodEntry(name=kind.name, label="figures", params={name: value}, space={})
            for value in values
        )
        spaces = (make_space(entry, kind, model, training, noise) for entry in entries)
        for _, space in sorted({each.first_params[name]: each for each in spaces}.items()):
            place = TableCell(
                dataset=figures.dataset,
                noise=noise,
                model=model.label,
                method=kind.name,
                title=kind.title,
                varies=name,
                params=space.first_params,
            )
            yield place, space
