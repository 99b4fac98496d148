"""From a spec to its cells. Every fault of a spec is found here, before Ray starts."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from lnrc.contract import check_method, check_model
from lnrc.data.corpus import Corpus
from lnrc.errors import InputError, repeated
from lnrc.keys import digest, digest_arrays
from lnrc.methods import Method
from lnrc.methods.curriculum import Curriculum
from lnrc.noise_spec import Noise
from lnrc.registry import find_method, make_model
from lnrc.search.parameters import Search, make_search
from lnrc.settings import Value
from lnrc.spec import Figures, MethodEntry, Protocol, Spec
from lnrc.store.corpora import load_corpora
from lnrc.store.records import Manifest, Place
from lnrc.training.training import Conditions

_log = logging.getLogger(__name__)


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
            **({"code": self.search.kind.code} if self.search.kind.code else {}),
            "first": self.search.first,
            "space": {name: axis.recipe for name, axis in self.search.axes.items()},
        }


@dataclass(frozen=True)
class Plan:
    """The cells to run, by key. Places that ask for the same thing share one cell."""

    manifest: Manifest
    cells: dict[str, Cell]


class _Wanted(NamedTuple):
    """A place, and how to fill it unless it is skipped."""

    place: Place
    conditions: Conditions
    search: Search | None


def make_plan(spec: Spec) -> Plan:
    """Check a spec's models and methods, and only then load its data."""
    common = _conditions(spec, MethodEntry(name=Curriculum.name))
    wanted = [*_table_places(spec, common), *_figure_places(spec, common)]
    if all(each.search is None for each in wanted):
        raise InputError(
            "Every cell is skipped, because these methods are not run at a noise rate of 0. "
            "Add a rate such as noise_rates=[0.2], or set skip_clean=false."
        )
    _check_plug_ins(wanted, spec)
    loaded = load_corpora(spec.datasets)
    for name, (_, record) in loaded.items():
        _log.info("%s: %s", name, record.describe())
    places, cells = [], dict[str, Cell]()
    for place, conditions, search in wanted:
        if search:
            cell = Cell(place, loaded[place.dataset][0], conditions, search)
            key = digest(cell.recipe())
            place = place.model_copy(update={"cell": key})
            cells.setdefault(key, replace(cell, place=place))
        places.append(place)
    manifest = Manifest(
        title=spec.title,
        model=common.model.recipe(),
        protocol=common.protocol,
        trials=spec.trials,
        seeds=spec.seeds,
        datasets={name: record for name, (_, record) in loaded.items()},
        places=places,
        curves=spec.curves,
    )
    return Plan(manifest, cells)


def lone_training(spec: Spec) -> tuple[Conditions, Method]:
    """Check a spec of one cell, and give its first trial. Its data is not read."""
    (wanted,) = _table_places(spec, _conditions(spec, spec.methods[0]))
    _check_plug_ins([wanted], spec)
    assert wanted.search is not None
    return wanted.conditions, wanted.search.method({})


def _conditions(spec: Spec, entry: MethodEntry) -> Conditions:
    """An entry's settings go before the spec's, and those before the model's defaults."""
    model = make_model(entry.model if "name" in entry.model else spec.model | entry.model)
    where = f"{entry.label or entry.name}: training"
    return Conditions(model, Protocol.parse(model.protocol | spec.training | entry.training, where))


def _check_plug_ins(wanted: list[_Wanted], spec: Spec) -> None:
    """Check each row once. A plug-in method may count on a plug-in model."""
    size = next(iter(spec.datasets.values())).vector_size
    for model in {each.conditions.model for each in wanted if each.conditions.model.code}:
        check_model(model, size)
    for _, conditions, search in {
        each.place.method: each for each in wanted if each.search
    }.values():
        if search and search.kind.code:
            own = conditions.model if conditions.model.code else None
            check_method(search.method({}), conditions.protocol.epochs, own, size)


def _table_places(spec: Spec, common: Conditions) -> Iterator[_Wanted]:
    rows = [
        (
            entry,
            find_method(entry.name),
            _conditions(spec, entry) if entry.model or entry.training else common,
        )
        for entry in spec.methods
    ]
    if problem := repeated(entry.label or kind.name for entry, kind, _ in rows):
        raise InputError(f"methods: {problem} Give each entry of one method its own `label`.")
    for entry, kind, conditions in rows:
        if conditions != common and not entry.label:
            raise InputError(f"{kind.name} has its own model or training. Say so in a `label`.")
    for dataset, noise, (entry, kind, conditions) in product(spec.datasets, spec.noise_rates, rows):
        search = make_search(entry, kind, noise, conditions.protocol.epochs)
        label = entry.label or kind.name
        assumed = "rho" in entry.params or "rho" in search.axes or noise.kind == "given"
        place = Place(
            dataset=dataset,
            noise=noise,
            model=conditions.model.label,
            method=label,
            title=entry.label or vars(kind).get("title") or kind.name,
            paper_row=kind.name if label == kind.name and conditions.model.name == "re2" else None,
            told_noise_rate="rho" in search.first and not assumed,
        )
        skipped = kind.needs_noise and noise.rate == 0 and spec.skip_clean and not assumed
        yield _Wanted(place, replace(conditions, noise=noise), None if skipped else search)


def _figure_places(spec: Spec, common: Conditions) -> Iterator[_Wanted]:
    """Vary one of λ, N_g and k at a time, with the other two at the paper's values."""
    if spec.figures is None:
        return
    noise, epochs = Noise(rate=spec.figures.noise_rate), common.protocol.epochs
    for name, values in _figure_grids(spec.figures, epochs).items():
        for value in sorted(set(values)):
            entry = MethodEntry(
                name=Curriculum.name, label="figures", params={name: value}, space={}
            )
            search = make_search(entry, Curriculum, noise, epochs)
            place = Place(
                dataset=spec.figures.dataset,
                noise=noise,
                model=common.model.label,
                method=Curriculum.name,
                title=Curriculum.title,
                varies=name,
                params=search.first,
            )
            yield _Wanted(place, replace(common, noise=noise), search)


def _figure_grids(figures: Figures, epochs: int) -> dict[str, list[Value]]:
    paper: dict[str, list[Value]] = {
        "lambda": [0.0, 0.2, 0.4, 0.6, 0.8, 1.0],
        "groups": [1, 2, 3, 4, 5],
        "k": [min(k, epochs) for k in (2, 4, 6, 8, 10)],
    }
    return paper | figures.model_dump(include={"loss_weight", "groups", "k"}, exclude_none=True)
