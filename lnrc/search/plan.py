"""From a spec to its cells. Every fault of a spec is found here, before anything is trained."""

import logging
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from lnrc.config.dataset import TextOptions
from lnrc.config.noise import Noise
from lnrc.config.search import SearchConfig
from lnrc.config.settings import Component, Params
from lnrc.config.space import Domain
from lnrc.config.spec import CommonSettings, Spec, TrainSpec
from lnrc.corpus.corpus import Corpus
from lnrc.loading.datasets import load_corpora
from lnrc.loading.gold import with_noisy_column
from lnrc.plugins.contract import check_method, check_model, check_noise
from lnrc.plugins.registry import find_method
from lnrc.search.axes import LARGEST_GRID, grid
from lnrc.search.rows import Draft, draft_cells
from lnrc.search.space import SearchSpace, base_config, make_space, never_searched, usual_space
from lnrc.search.study import check_sampler
from lnrc.store.records import Manifest, TableCell
from lnrc.training.run import RunConfig
from lnrc.utils.digests import digest, digest_arrays
from lnrc.utils.errors import InputError

_log = logging.getLogger(__name__)
_ALONE = TableCell(dataset="pairs", noise=Noise(kind="given"), model="", method="search", title="")


@dataclass(frozen=True)
class Cell:
    """One search: a method on a data set under one noise, with its trials and its seeds."""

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
    """The warm-up of the search that the cell's values come from, unless it trains differently."""
    place: TableCell = _ALONE

    @property
    def warm_up(self) -> RunConfig:
        """The run whose loss table every trial reads: Standard with the first trial's settings."""
        return self.shared_warm_up or self.space.first.warm_up

    def starting_from(self, winner: Params) -> "Cell":
        """Return the cell with the values of its origin's winner that it does not set itself."""
        base, parts = self.space.base, ("method", "model", "training")
        own = {(part, key) for part in parts for key in getattr(base, part).key_names()}
        taken = {k: v for k, v in winner.items() if base.locate(k) in own - self.fixed}
        space = SearchSpace(base.with_values(taken), self.space.axes, tuple(taken))
        return replace(self, space=space, origin=None)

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
            **({"warm_up": self.warm_up.recipe(self.corpus)} if self.place.is_reused else {}),
            **({"files": files} if (files := self.space.files) else {}),
            **({"encoders": encoders} if (encoders := self.space.revisions) else {}),
        }


@dataclass(frozen=True)
class Plan:
    """A sweep's `sweep.json`, and its cells by key. Table cells that ask the same share one."""

    manifest: Manifest
    cells: dict[str, Cell]


def make_plan(spec: Spec) -> Plan:
    """Check a spec's models and methods, and only then load its data."""
    drafts, base = draft_cells(spec), base_config(spec)
    if not (spaces := {draft: draft.space for draft in drafts if draft.space}):
        raise InputError(
            "Every cell is skipped, because these methods are not run at a noise rate of 0. "
            "Add a rate such as noise_rates=[0.2], or set skip_clean=false."
        )
    _check_search(spec, [*spaces.values()])
    _check_plug_ins([*spaces.values()], next(iter(spec.datasets.values())).vector_size)
    _log.info("Loading the data.")
    datasets = {name: spec.dataset_to_load(name) for name in spec.datasets}
    loaded = load_corpora(datasets)
    for name, (_, summary) in loaded.items():
        _log.info("%s: %s", name, summary.describe())
    for name, model in {(d.place.dataset, space.first.model) for d, space in spaces.items()}:
        corpus = loaded[name][0]
        splits = corpus.train, corpus.dev, corpus.test
        model.warn_of_cuts(corpus, np.concatenate([split.pairs for split in splits]))
    cells: dict[str, Cell] = {}

    @cache
    def corpus_of(name: str, noise: Noise) -> Corpus:
        corpus, is_column = loaded[name][0], noise.kind == "given" and noise.name
        return with_noisy_column(corpus, datasets[name], noise.name) if is_column else corpus

    @cache
    def labels_of(name: str, noise: Noise) -> dict[str, Any]:
        """Count a column's labels, where a plug-in or a file decides how many are wrong."""
        if not noise.name:
            return {}
        corpus = corpus_of(name, noise)
        is_wrong = (
            corpus.with_noise(noise, spec.seed_list[0]).train.labels != corpus.train.true_labels
        )
        return {"train_pairs": len(is_wrong), "wrong_labels": float(is_wrong.mean())}

    @cache
    def as_searched(draft: Draft) -> Cell:
        corpus = corpus_of(*draft.place.column)
        space, seeds = spaces[draft], spec.seed_list
        cell = Cell(corpus, space, spec.trials, seeds, spec.search, place=draft.place)
        if draft.origin is None:
            return cell
        return _linked(cell, draft, as_searched(draft.origin), str(placed(draft.origin).cell))

    @cache
    def placed(draft: Draft) -> TableCell:
        cell = _with_stated_winner(as_searched(draft), draft, spec)
        key = digest(cell.recipe())
        place = cell.place.model_copy(update={"cell": key} | labels_of(*draft.place.column))
        cells.setdefault(key, replace(cell, place=place))
        return place

    manifest = Manifest(
        title=spec.title,
        model=base.model.recipe(),
        protocol=base.training.model_dump(exclude_none=True),
        trials=spec.trials,
        seeds=spec.seed_list,
        datasets={name: summary for name, (_, summary) in loaded.items()},
        places=[placed(draft) if draft.space else draft.place for draft in drafts],
        curves=spec.curves,
        search=spec.search,
        shared_space=sorted(spec.space or {}),
    )
    return Plan(manifest, cells)


def _linked(cell: Cell, draft: Draft, origin: Cell, key: str) -> Cell:
    """Tie a cell to the cell `origin`, with the key `key`, whose winner it takes."""
    own, theirs, fixed = cell.space.base, origin.space.base, {*draft.entry.fixed}
    if own.noise != theirs.noise and not {"rho", "method.rho"} & draft.undecided:
        fixed.add(("method", "rho"))  # Each cell is told its own noise rate.
    if ("method", "rho") in fixed | {*map(own.locate, cell.space.axes)}:
        fixed.add(("method", "skew"))  # The other row may have been told it with the true rate.
    # A parameter of another method or model may have the same name, and mean something else.
    for part in ("method", "model"):
        if type(getattr(own, part)) is not type(getattr(theirs, part)):
            fixed |= {(part, name) for name in getattr(own, part).key_names()}
    trains_alike = (own.model, own.training) == (theirs.model, theirs.training)
    warm_up = replace(origin.warm_up, noise=own.noise) if trains_alike else cell.warm_up
    cell = replace(cell, origin=key, fixed=frozenset(fixed), shared_warm_up=warm_up)
    try:
        for winner in origin.space.corners:
            for config in cell.starting_from(origin.space.params_of(winner)).space.corners:
                config.method.check(warm_up.training.epochs)
    except InputError as error:
        raise InputError(f"{cell.place.method}, from {cell.place.origin}: {error}") from None
    return cell


def _with_stated_winner(cell: Cell, draft: Draft, spec: Spec) -> Cell:
    """Put a spec's `winners` in place of a cell's search, unless the spec fixes their values."""
    place = cell.place
    if not spec.winners or place.varies:
        return cell
    winner = spec.winners.get(place.dataset, {}).get(place.noise.tag, {}).get(place.method)
    if winner is None:
        if cell.space.axes and cell.trials > 1:
            _log.warning("%s is not among the `winners`, so it is searched.", place.name)
        return cell
    locate = cell.space.base.locate
    shared = {*(("model", key) for key in spec.model), *(("training", k) for k in spec.training)}
    fixed = (shared - {*map(locate, draft.undecided)}).union(draft.entry.fixed)
    winner = {name: value for name, value in winner.items() if locate(name) not in fixed}
    try:
        space = SearchSpace(cell.space.base.with_values(winner), {}, tuple(winner))
        space.first.method.check(cell.warm_up.training.epochs)
    except (InputError, AttributeError) as error:
        raise InputError(f"winners: {place.name}: {error}") from None
    place = place.model_copy(update={"is_reused": True})
    return replace(cell, place=place, space=space, origin=None, shared_warm_up=cell.warm_up)


def plan_one_method(spec: TrainSpec, noise: Noise) -> SearchSpace:
    """Check one method and its model as those of a sweep are checked, and return its space."""
    kind, base = find_method(spec.method.name), base_config(spec, spec.method)
    shared = (
        (usual_space(spec, base) if spec.trials > 1 else {}) if spec.space is None else spec.space
    )
    space = make_space(spec.method, kind, replace(base, noise=noise), shared)
    _refuse_unused(spec, space, noise)
    _check_search(spec, [space])
    _check_plug_ins([space], TextOptions().vector_size)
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


def _check_plug_ins(spaces: list[SearchSpace], vector_size: int) -> None:
    """Run the contract on each plug-in. A plug-in method may count on a plug-in model.

    The contract also sees which files they read, which may depend on a text or on the noise rate.
    """

    def variant(part: Component) -> tuple[object, ...]:
        return type(part), *(v for k, v in part if isinstance(v, str) or k == "rho")

    firsts = [space.first for space in spaces]
    for noise in {each.noise for each in firsts if each.noise.plug_in}:
        check_noise(noise, vector_size)
    corners = [
        each
        for space in spaces
        if space.base.method.code or space.base.model.code
        for each in space.corners
    ]
    for model in {variant(each.model): each.model for each in (*corners, *firsts)}.values():
        if model.code:
            check_model(model, vector_size)
    for row in {variant(each.method): each for each in (*corners, *firsts)}.values():
        if row.method.code:
            own = row.model if row.model.code else None
            check_method(row.method, row.training.epochs, own, vector_size)
