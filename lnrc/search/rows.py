"""From a spec's `methods` and `figures` to the cells that it asks for, before any data is read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from lnrc.config.noise import Noise
from lnrc.config.settings import Params
from lnrc.config.space import Space
from lnrc.config.spec import MethodEntry, Spec
from lnrc.methods.base import Method
from lnrc.methods.curriculum import Curriculum
from lnrc.plugins.registry import find_method, load_noise
from lnrc.search.space import SearchSpace, base_config, make_space
from lnrc.store.records import TableCell
from lnrc.training.run import RunConfig
from lnrc.utils.errors import InputError, repeated, unknown


@dataclass(frozen=True)
class Row:
    """An entry of `methods`, with its method's class, and its model and training in `base`."""

    label: str
    kind: type[Method]
    entry: MethodEntry
    base: RunConfig

    @property
    def title(self) -> str:
        """The row's name in a table."""
        return self.entry.label or vars(self.kind).get("title") or self.kind.name


@dataclass(frozen=True, eq=False)
class Draft:
    """A cell of a table or a point of a figure, without its data."""

    place: TableCell
    entry: MethodEntry
    space: SearchSpace | None
    """None if the cell is skipped."""
    origin: "Draft | None" = None
    """The cell whose winner it starts from."""
    undecided: frozenset[str] = frozenset()
    """The keys that this cell searches, or any that it starts from."""


def draft_cells(spec: Spec) -> list[Draft]:
    """List the cells of the tables, column by column, and then the points of the figures."""
    rows, drafts = _resolve_rows(spec), dict[tuple[str, Noise, str], Draft]()

    noises = {noise: load_noise(noise) for noise in spec.noise_rates}

    def draft(dataset: str, noise: Noise, label: str) -> Draft:
        if (own := (dataset, noise, label)) not in drafts:
            start = rows[label].entry.origin
            source = start and (
                start.dataset or dataset,
                start.noise_rate or noise,
                start.row or label,
            )
            origin = draft(*source) if source and source != own else None
            drafts[own] = _draft_cell(spec, rows[label], dataset, noises[noise], origin)
        return drafts[own]

    cells = [draft(*each) for each in product(spec.datasets, spec.noise_rates, rows)]
    return [*cells, *_figure_points(spec, rows)]


def _resolve_rows(spec: Spec) -> dict[str, Row]:
    rows, usual = dict[str, Row](), base_config(spec)
    for entry in spec.methods:
        if entry.origin and entry.origin.row:
            if entry.origin.row not in rows:
                problem = unknown("row", entry.origin.row, rows)
                raise InputError(f"from: {problem} It must name a row that is listed above it.")
            entry = _with_settings_of(rows[entry.origin.row], entry)
        kind = find_method(entry.name)
        if twice := repeated([*rows, label := entry.label or kind.name]):
            raise InputError(f"methods: {twice} Give each entry of one method its own `label`.")
        base = base_config(spec, entry) if entry.model or entry.training else usual
        if base != usual and not entry.label:
            raise InputError(f"{kind.name} has its own model or training. Say so in a `label`.")
        rows[label] = Row(label, kind, entry, base)
    return rows


def _with_settings_of(origin: Row, entry: MethodEntry) -> MethodEntry:
    """Give an entry with `from` the other row's fixed settings, and no space but its own."""
    # A plug-in's row is named by its class, and its entry's `name` is a path.
    name = origin.entry.name if entry.name in ("", origin.kind.name) else entry.name
    theirs, space = origin.entry, entry.space or {}
    taken = {
        "params": _unsearched(theirs.params if name == theirs.name else {}, "method", space),
        "model": {} if "name" in entry.model else _unsearched(theirs.model, "model", space),
        "training": _unsearched(theirs.training, "training", space),
    }
    merged = {section: values | getattr(entry, section) for section, values in taken.items()}
    return entry.model_copy(update={**merged, "name": name, "space": space})


def _unsearched(values: Params, part: str, space: Space) -> Params:
    """Leave out of a row's `params`, `model` or `training` what a space searches."""
    return {k: v for k, v in values.items() if not {k, f"{part}.{k}"} & space.keys()}


def _draft_cell(spec: Spec, row: Row, dataset: str, noise: Noise, origin: Draft | None) -> Draft:
    entry, kind = row.entry, row.kind
    if origin and origin.place.method == row.label:
        entry = entry.model_copy(update={"space": {}})
    shared, decided = ({}, origin.undecided) if origin else (spec.space or {}, frozenset())
    space = make_space(entry, kind, replace(row.base, noise=noise), shared, decided)
    undecided = decided.union(space.axes)
    is_assumed = noise.kind == "given" or bool({"rho", "method.rho"} & {*entry.params, *undecided})
    is_plain = row.label == kind.name and not (kind.code or origin)
    place = TableCell(
        dataset=dataset,
        noise=noise,
        model=space.first.model.label,
        method=row.label,
        title=row.title,
        paper_row=row.label if is_plain and space.first.model.name == "re2" else None,
        origin=origin and _name_from(origin.place, (dataset, noise)),
        trusted_pairs=spec.datasets[dataset].trusted_size if kind.needs_trusted else None,
        told_noise_rate="rho" in kind.key_names() and not is_assumed,
    )
    if kind.needs_trusted and not spec.datasets[dataset].trusted_size:
        raise InputError(
            f"{row.label} needs trusted labels. Give the data set {dataset} a trusted_size."
        )
    is_skipped = kind.needs_noise and noise.rate == 0 and spec.skip_clean and not is_assumed
    if origin and origin.space is None:
        if origin.place.noise != noise:
            raise InputError(
                f"{row.label} starts from {place.origin}, which is skipped as it has no noise. "
                "Name another noise_rate in `from`, or set skip_clean=false."
            )
        is_skipped = True
    return Draft(place, entry, None if is_skipped else space, origin, undecided)


def _name_from(origin: TableCell, column: tuple[str, Noise]) -> str:
    """Name a cell by its row, and by its data set and noise where those are not a column's."""
    dataset, noise = column
    on_dataset = "" if origin.dataset == dataset else f" on {origin.dataset}"
    at_noise = "" if origin.noise == noise else f" at {origin.noise.phrase}"
    return origin.method + on_dataset + at_noise


def _figure_points(spec: Spec, rows: dict[str, Row]) -> Iterator[Draft]:
    """Vary one setting at a time of the row that `figures` names, or else of the curriculum."""
    if (figures := spec.figures) is None:
        return
    if figures.method is None:
        row = Row(Curriculum.name, Curriculum, MethodEntry(name=Curriculum.name), base_config(spec))
    elif (named := rows.get(figures.method)) is None:
        raise InputError(f"figures.method: {unknown('row', figures.method, rows)}")
    else:
        row = named
    base = replace(row.base, noise=Noise(rate=figures.noise_rate))
    if not (grids := row.kind.figure_grids(base.training.epochs) | figures.grids):
        raise InputError(f"figures: name a parameter of {row.label}, and list its values.")
    for name, values in grids.items():
        sections = {"params": "method", "model": "model", "training": "training"}
        held = {k: _unsearched(getattr(row.entry, k), v, {name: []}) for k, v in sections.items()}
        entry = row.entry.model_copy(update=held | {"label": "figures", "space": {name: values}})
        varied = make_space(entry, row.kind, base, {})
        listed: list[Any] = varied.axes[name].values or []
        for value in listed if None in listed else sorted(listed):
            space = SearchSpace(varied.base.with_values({name: value}), {})
            place = TableCell(
                dataset=figures.dataset,
                noise=base.noise,
                model=base.model.label,
                method=row.label,
                title=row.title,
                varies=name,
                params=space.first_params | {name: value},
            )
            yield Draft(place, entry, space)
