"""From a spec to its cells. Every fault of a spec is found here, before Ray starts."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from lnrc.data.corpus import Corpus
from lnrc.errors import InputError, unknown
from lnrc.keys import digest, digest_arrays
from lnrc.methods import METHODS
from lnrc.methods.base import Method
from lnrc.methods.curriculum import Curriculum
from lnrc.models import MODELS
from lnrc.models.base import Model
from lnrc.search.space import Axis
from lnrc.settings import Params, Value
from lnrc.spec import Figures, MethodEntry, Spec
from lnrc.store.corpora import load_corpora
from lnrc.store.records import Manifest, Place
from lnrc.training.training import Conditions

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Search:
    """A method's first parameters, and the axes along which they may change."""

    kind: type[Method]
    first: Params
    axes: dict[str, Axis]

    def method(self, params: Params) -> Method:
        """Make the method, with `params` in place of the first ones."""
        return self.kind.model_validate(self.first | params)


@dataclass(frozen=True)
class Cell:
    """A data set, a noise rate, a model and a method."""

    place: Place
    corpus: Corpus
    conditions: Conditions
    search: Search

    def recipe(self) -> dict[str, Any]:
        """State all that decides the cell's suggestions, as JSON. Their number does not."""
        return {
            **self.conditions.recipe(self.corpus),
            "overlap": digest_arrays(self.corpus.overlap),
            "method": self.search.kind.name,
            "first": self.search.first,
            "space": {name: axis.recipe for name, axis in self.search.axes.items()},
        }


@dataclass(frozen=True)
class Plan:
    """The cells to run, by key. Places that ask for the same thing share one cell."""

    manifest: Manifest
    cells: dict[str, Cell]


def make_plan(spec: Spec) -> Plan:
    """Check a spec's model and methods, and only then load its data."""
    model = _model(spec.model)
    wanted = [*_table_places(spec), *_figure_places(spec)]
    if all(search is None for _, search in wanted):
        raise InputError(
            "Every cell is skipped, because these methods are not run at a noise rate of 0. "
            "Add a rate such as noise_rates=[0.2], or set skip_clean=false."
        )
    loaded = load_corpora(spec.datasets)
    for name, (_, record) in loaded.items():
        _log.info("%s: %s", name, record.describe())
    places, cells = [], dict[str, Cell]()
    for place, search in wanted:
        if search:
            conditions = Conditions(model, spec.protocol, place.noise_rate)
            cell = Cell(place, loaded[place.dataset][0], conditions, search)
            key = digest(cell.recipe())
            place = place.model_copy(update={"cell": key})
            cells.setdefault(key, replace(cell, place=place))
        places.append(place)
    manifest = Manifest(
        title=spec.title,
        model={"name": model.name, **model.model_dump()},
        protocol=spec.protocol,
        trials=spec.trials,
        seeds=spec.seeds,
        datasets={name: record for name, (_, record) in loaded.items()},
        places=places,
    )
    return Plan(manifest, cells)


def _model(entry: Params) -> Model:
    params = dict(entry)
    name = str(params.pop("name", "re2"))
    if name not in MODELS:
        raise InputError(f"model: {unknown('model', name, MODELS)}")
    return MODELS[name].parse(params, f"model {name}")


def _table_places(spec: Spec) -> Iterator[tuple[Place, Search | None]]:
    for dataset in spec.datasets:
        for rate in spec.noise_rates:
            for entry in spec.methods:
                search = _search(entry, rate, spec.epochs)
                kind, label = search.kind, entry.label or entry.name
                assumed = "rho" in entry.params or "rho" in search.axes
                place = Place(
                    dataset=dataset,
                    noise_rate=rate,
                    method=label,
                    title=entry.label or kind.title,
                    paper_row=kind.name if label == kind.name else None,
                    told_noise_rate="rho" in search.first and not assumed,
                )
                skipped = kind.needs_noise and rate == 0 and spec.skip_clean and not assumed
                yield place, None if skipped else search


def _figure_places(spec: Spec) -> Iterator[tuple[Place, Search]]:
    """Vary one of λ, N_g and k at a time, with the other two at the paper's values."""
    if spec.figures is None:
        return
    for name, values in _figure_grids(spec.figures, spec.epochs).items():
        for value in sorted(set(values)):
            entry = MethodEntry(
                name=Curriculum.name, label="figures", params={name: value}, space={}
            )
            search = _search(entry, spec.figures.noise_rate, spec.epochs)
            place = Place(
                dataset=spec.figures.dataset,
                noise_rate=spec.figures.noise_rate,
                method=Curriculum.name,
                title=Curriculum.title,
                varies=name,
                params=search.first,
            )
            yield place, search


def _figure_grids(figures: Figures, epochs: int) -> dict[str, list[Value]]:
    paper: dict[str, list[Value]] = {
        "lambda": [0.0, 0.2, 0.4, 0.6, 0.8, 1.0],
        "groups": [1, 2, 3, 4, 5],
        "k": [min(k, epochs) for k in (2, 4, 6, 8, 10)],
    }
    return paper | figures.model_dump(include={"loss_weight", "groups", "k"}, exclude_none=True)


def _search(entry: MethodEntry, rate: float, epochs: int) -> Search:
    if entry.name not in METHODS:
        raise InputError(f"methods: {unknown('method', entry.name, METHODS)}")
    kind = METHODS[entry.name]
    given = kind.defaults(epochs) | entry.params
    if "rho" in kind.key_names():
        given.setdefault("rho", rate)

    def checked(params: Params) -> Params:
        method = kind.parse(given | params)
        method.check(epochs)
        return method.model_dump()

    try:
        first, axes = checked({}), {}
        default_space = {k: v for k, v in kind.space(epochs).items() if k not in entry.params}
        for name, values in sorted((default_space if entry.space is None else entry.space).items()):
            if name in entry.params:
                raise InputError(f"{name} is in both `params` and `space`. Keep one.")
            if name not in first:
                raise InputError(f"space: {unknown('parameter', name, first)}")
            if isinstance(values, list):
                values = [checked({name: value})[name] for value in values]
            elif isinstance(first[name], str | bool):
                raise InputError(f"{name} is not a number. Give its space as a list of values.")
            axes[name] = Axis(name, values, whole=isinstance(first[name], int))
            for value in axes[name].extremes():
                checked({name: value})
        nearest = {name: axis.nearest(first[name]) for name, axis in axes.items()}
        return Search(kind, checked(nearest), axes)
    except InputError as error:
        raise InputError(f"{entry.label or entry.name}: {error}") from None
