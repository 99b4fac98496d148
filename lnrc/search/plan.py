"""From a spec to its cells. Every fault of a spec is found here, before anything is trained."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from lnrc.config.dataset import TextOptions
from lnrc.config.noise import Noise
from lnrc.config.search import SearchConfig
from lnrc.config.settings import Params
from lnrc.config.space import Domain, Space
from lnrc.config.spec import CommonSettings, MethodEntry, Spec, TrainSpec
from lnrc.corpus.corpus import Corpus
from lnrc.corpus.loading import load_corpora
from lnrc.methods import METHODS
from lnrc.plugins.contract import check_method, check_model
from lnrc.plugins.registry import find_method
from lnrc.search.axes import LARGEST_GRID, grid
from lnrc.search.space import SearchSpace, base_config, make_space, never_searched, usual_space
from lnrc.search.study import check_sampler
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
    """The seeds that the winner is trained on."""
    search: SearchConfig
    origin: str | None = None
    """For a row with `from`, the key of the cell whose winner it has yet to take over."""
    fixed: frozenset[tuple[str, str]] = frozenset()
    """What such a row sets itself, and so does not take over, as `locate` names it."""
    shared_warm_up: RunConfig | None = None
    """The other cell's warm-up, which such a row reads too unless it trains differently."""

    @property
    def warm_up(self) -> RunConfig:
        """The run whose loss table every trial reads: Standard with the first trial's settings."""
        return self.shared_warm_up or self.space.first.warm_up

    def starting_from(self, winner: Params) -> "Cell":
        """Return the cell with the values of its origin's winner that it does not set itself."""
        base, parts = self.space.base, ("method", "model", "training")
        own = {(part, key) for part in parts for key in getattr(base, part).key_names()}
        taken = {k: v for k, v in winner.items() if base.locate(k) in own - self.fixed}
        return replace(self, space=self.space.starting_from(taken), origin=None)

    @property
    def trial_seeds(self) -> list[int]:
        """The seeds that each trial is scored on."""
        return self.search.trial_seeds(self.seeds) if self.space.axes else self.seeds[:1]

    def recipe(self) -> dict[str, Any]:
        """Return as JSON all that decides the cell's suggestions. Their number does not."""
        method = self.space.first.method
        how = {"sampler", "pruner", "parallel", "patience"} if self.space.axes else set()
        search = self.search.model_dump(include=how, exclude_defaults=True)
        if starts := self.space.start_points(self.search.start)[1:]:
            search["start"] = starts
        search |= {} if self.trial_seeds == [0] else {"seeds": self.trial_seeds}
        return {
            **self.space.first.recipe(self.corpus),
            "overlap": digest_arrays(self.corpus.overlap),
            "method": method.name,
            **method.code_recipe(),
            "first": self.space.first_params,
            "space": {name: axis.recipe for name, axis in self.space.axes.items()},
            **({"search": search} if search else {}),
            **({"from": [self.origin, self.trials, sorted(self.fixed)]} if self.origin else {}),
            **({"encoders": encoders} if (encoders := self.space.revisions) else {}),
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
    spec, base = _with_origins_settings(spec), base_config(spec)
    wanted = [*_table_cells(spec, base), *_figure_points(spec, base)]
    if not (rows := {place.method: space.first for place, space in wanted if space}):
        raise InputError(
            "Every cell is skipped, because these methods are not run at a noise rate of 0. "
            "Add a rate such as noise_rates=[0.2], or set skip_clean=false."
        )
    _check_search(spec, [space for _, space in wanted if space])
    _check_plug_ins([*rows.values()], next(iter(spec.datasets.values())).vector_size)
    _log.info("Loading the data.")
    loaded = load_corpora(spec.datasets)
    for name, (_, summary) in loaded.items():
        _log.info("%s: %s", name, summary.describe())
    for name, model in {(place.dataset, space.first.model) for place, space in wanted if space}:
        corpus = loaded[name][0]
        splits = corpus.train, corpus.dev, corpus.test
        model.warn_of_cuts(corpus, np.concatenate([split.pairs for split in splits]))
    places, cells = list[TableCell](), dict[str, Cell]()
    entries = {entry.label or find_method(entry.name).name: entry for entry in spec.methods}
    for place, space in wanted:
        if space:
            corpus = loaded[place.dataset][0]
            cell = Cell(place, corpus, space, spec.trials, spec.seed_list, spec.search)
            if place.origin:
                keys = {
                    other.method: other.cell for other in places if other.column == place.column
                }
                cell = _linked(cell, entries[place.method], str(keys[place.origin]), cells)
            key = digest(cell.recipe())
            place = place.model_copy(update={"cell": key})
            cells.setdefault(key, replace(cell, place=place))
        places.append(place)
    manifest = Manifest(
        title=spec.title,
        model=base.model.recipe(),
        protocol=base.training.model_dump(exclude_none=True),
        trials=spec.trials,
        seeds=spec.seed_list,
        datasets={name: summary for name, (_, summary) in loaded.items()},
        places=places,
        curves=spec.curves,
        search=spec.search,
        shared_space=sorted(spec.space or {}),
    )
    return Plan(manifest, cells)


def _with_origins_settings(spec: Spec) -> Spec:
    """Give each row with `from` the other row's model and training, and no space but its own."""
    rows: dict[str, MethodEntry] = {}
    entries = []
    for entry in spec.methods:
        if entry.origin:
            if (origin := rows.get(entry.origin)) is None:
                problem = unknown("row", entry.origin, rows)
                raise InputError(f"from: {problem} It must name a row that is listed above it.")
            # A plug-in's row is named by its class, and its `name` is a path.
            is_same = entry.name == find_method(origin.name).name
            name, space = origin.name if is_same else entry.name, entry.space or {}
            taken = {
                "params": _unsearched(
                    origin.params if name == origin.name else {}, "method", space
                ),
                "model": {} if "name" in entry.model else _unsearched(origin.model, "model", space),
                "training": _unsearched(origin.training, "training", space),
            }
            merged = {part: values | getattr(entry, part) for part, values in taken.items()}
            entry = entry.model_copy(update={**merged, "name": name, "space": space})
        entries.append(entry)
        rows[entry.label or find_method(entry.name).name] = entry
    return spec.model_copy(update={"methods": entries})


def _unsearched(values: Params, part: str, space: Space) -> Params:
    """Leave out of a row's `params`, `model` or `training` what a space searches."""
    return {k: v for k, v in values.items() if not {k, f"{part}.{k}"} & space.keys()}


def _linked(cell: Cell, entry: MethodEntry, key: str, cells: dict[str, Cell]) -> Cell:
    """Tie the cell of a row with `from` to the cell with the key `key`, whose winner it takes."""
    own, theirs = cell.space.base, cells[key].space.base
    sections = {"method": entry.params, "model": entry.model, "training": entry.training}
    fixed = {(part, name) for part, values in sections.items() for name in values}
    if ("method", "rho") in fixed | {*map(own.locate, cell.space.axes)}:
        fixed.add(("method", "skew"))  # The other row may have been told it with the true rate.
    # A parameter of another method or model may have the same name, and mean something else.
    for part in ("method", "model"):
        if type(getattr(own, part)) is not type(getattr(theirs, part)):
            fixed |= {(part, name) for name in getattr(own, part).key_names()}
    trains_alike = (own.model, own.training) == (theirs.model, theirs.training)
    warm_up = cells[key].warm_up if trains_alike else cell.warm_up
    cell = replace(cell, origin=key, fixed=frozenset(fixed), shared_warm_up=warm_up)
    try:
        for winner in cells[key].space.corners:
            space = cell.starting_from(cells[key].space.params_of(winner)).space
            for config in space.corners:
                config.method.check(warm_up.training.epochs)
    except InputError as error:
        raise InputError(f"{cell.place.method}, from {entry.origin}: {error}") from None
    return cell


def plan_one_method(spec: TrainSpec, noise: Noise) -> SearchSpace:
    """Check one method and its model as those of a sweep are checked, and return its space."""
    kind, base = find_method(spec.method.name), base_config(spec, spec.method)
    shared = (
        (usual_space(spec, base) if spec.trials > 1 else {}) if spec.space is None else spec.space
    )
    space = make_space(spec.method, kind, replace(base, noise=noise), shared)
    _refuse_unused(spec, space, noise)
    _check_search(spec, [space])
    _check_plug_ins([space.first], TextOptions().vector_size)
    return space


def _refuse_unused(spec: TrainSpec, space: SearchSpace, noise: Noise) -> None:
    """Refuse each setting of `lnrc train` that could not change the model."""
    method = space.first.method
    if noise.assumed is not None and "rho" not in method.key_names():
        raise InputError(f"{method.name} is told no noise rate. Leave out --noise-rate.")
    if not method.networks and (given := [*spec.training, *(["model"] if spec.model else [])]):
        raise InputError(f"{method.name} trains no network, so leave out {', '.join(given)}.")
    if spec.trials > 1 and not space.axes:
        raise InputError(f"Nothing of {method.name} is left to search. Leave out --trials.")
    if spec.trials == 1 and spec.space:
        raise InputError("A space is searched only with --trials. Add it, or leave the space out.")


def _check_search(spec: CommonSettings, spaces: list[SearchSpace]) -> None:
    check_sampler(spec.search)
    if spec.search.sampler_name == "grid" and any(grid(space.axes) is None for space in spaces):
        raise InputError(
            "search.sampler: grid needs a list or a `step` for every key of a space, and at "
            f"most {LARGEST_GRID:,} points. Give them, or use random or qmc."
        )
    for name in {name for point in spec.search.start for name in point}:
        if not any(s.base.locate(name) in map(s.base.locate, s.axes) for s in spaces):
            raise InputError(f"search.start: {name} is not searched. Add it to a `space`.")
    searched = {name for space in spaces for name in space.axes}
    for name, domain in (spec.space or {}).items():
        if isinstance(domain, Domain) and domain.when and name not in searched:
            raise never_searched(name)
    if spec.trials > 1 and not searched:
        _log.warning("No method has anything to search, so each gets one trial. Add a `space`.")
    starts = max(len(space.start_points(spec.search.start)) for space in spaces)
    if spec.trials == 1 and (spec.space or spec.search.sampler != "tpe" or starts > 1):
        _log.warning("trials is 1, so only each method's default is tried. Raise it to search.")
    elif spec.trials < starts:
        raise InputError(f"The default and search.start are {starts} trials. Raise `trials`.")


def _check_plug_ins(rows: list[RunConfig], vector_size: int) -> None:
    """Run the contract on each plug-in. A plug-in method may count on a plug-in model."""
    for model in {row.model for row in rows if row.model.code}:
        check_model(model, vector_size)
    for row in rows:
        if row.method.code:
            own = row.model if row.model.code else None
            check_method(row.method, row.training.epochs, own, vector_size)


def _table_cells(spec: Spec, base: RunConfig) -> Iterator[_Wanted]:
    rows = [(entry, find_method(entry.name)) for entry in spec.methods]
    if problem := repeated(entry.label or kind.name for entry, kind in rows):
        raise InputError(f"methods: {problem} Give each entry of one method its own `label`.")
    settings, skipped_rows = {}, set[tuple[Noise, str | None]]()
    searched: dict[str | None, set[str]] = {None: set()}
    for entry, kind in rows:
        own = base_config(spec, entry) if entry.model or entry.training else base
        if own != base and not entry.label:
            raise InputError(f"{kind.name} has its own model or training. Say so in a `label`.")
        settings[entry.label or kind.name] = own
    for dataset, noise, (entry, kind) in product(spec.datasets, spec.noise_rates, rows):
        label = entry.label or kind.name
        shared = {} if entry.origin else spec.space or {}
        space = make_space(
            entry, kind, replace(settings[label], noise=noise), shared, searched[entry.origin]
        )
        searched[label] = {*space.axes, *searched[entry.origin]}
        is_set = bool({"rho", "method.rho"} & {*entry.params, *searched[label]})
        assumed = is_set or noise.kind == "given"
        is_plain = label == kind.name and not (kind.code or entry.origin)
        place = TableCell(
            dataset=dataset,
            noise=noise,
            model=space.first.model.label,
            method=label,
            title=entry.label or vars(kind).get("title") or kind.name,
            paper_row=label if is_plain and space.first.model.name == "re2" else None,
            origin=entry.origin,
            told_noise_rate="rho" in kind.key_names() and not assumed,
        )
        skipped = kind.needs_noise and noise.rate == 0 and spec.skip_clean and not assumed
        if skipped or (noise, entry.origin) in skipped_rows:
            skipped_rows.add((noise, label))
        yield place, None if (noise, label) in skipped_rows else space


def _figure_points(spec: Spec, base: RunConfig) -> Iterator[_Wanted]:
    """Vary one parameter at a time, of the built-in method that declares figures."""
    if (figures := spec.figures) is None:
        return
    base = replace(base, noise=Noise(rate=figures.noise_rate))
    (kind,) = (kind for kind in METHODS.values() if kind.figure_grids(base.training.epochs))
    grids = kind.figure_grids(base.training.epochs)
    for name, values in (grids | figures.grids).items():
        if name not in grids:
            raise InputError(f"figures: {unknown('key', name, ['dataset', 'noise_rate', *grids])}")
        entries = (
            MethodEntry(name=kind.name, label="figures", params={name: value}, space={})
            for value in values
        )
        spaces = (make_space(entry, kind, base, {}) for entry in entries)
        for _, space in sorted({each.first_params[name]: each for each in spaces}.items()):
            place = TableCell(
                dataset=figures.dataset,
                noise=base.noise,
                model=base.model.label,
                method=kind.name,
                title=kind.title,
                varies=name,
                params=space.first_params,
            )
            yield place, space
