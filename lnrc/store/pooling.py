"""Putting the results of sweeps with different specs into one grid of data sets, noises and rows.

Rows of one name become one row if they are the same experiment, and otherwise each is named after
its sweep. So are data sets.
"""

from dataclasses import replace
from itertools import product

from lnrc.corpus.summary import DatasetSummary
from lnrc.store.protocols import differences, is_same_winner, row_protocol
from lnrc.store.records import Manifest
from lnrc.store.results import Result
from lnrc.utils.digests import digest

_Row = dict[object, Result]
"""A row's cells by their column."""


def pool(sweeps: dict[str, tuple[Manifest, list[Result]]]) -> tuple[Manifest, list[Result]]:
    """Return one manifest for several sweeps, and its results in table order."""
    manifests = {name: manifest for name, (manifest, _) in sweeps.items()}
    datasets, names, warnings = _separate_data(manifests)
    results = {
        name: [
            _moved(
                each,
                dataset=names[name, each.place.dataset],
                seeds=manifest.seeds_of(each.place),
                sweep=f"{name}/{each.place.sweep}" if each.place.sweep else name,
            )
            for each in own
        ]
        for name, (manifest, own) in sweeps.items()
    }
    sources = {
        f"{name}/{inner}".rstrip("/"): each.model_copy(update={"places": [], "datasets": {}})
        for name, manifest in manifests.items()
        for inner, each in (manifest.sweeps or {"": manifest}).items()
    }
    pooled = next(iter(manifests.values())).model_copy(
        update={
            "title": " and ".join(dict.fromkeys(each.title for each in manifests.values())),
            "datasets": datasets,
            "sweeps": sources,
            "seeds": sorted({seed for each in manifests.values() for seed in each.seeds}),
            "trials": max(each.trials for each in manifests.values()),
            "curves": any(each.curves for each in manifests.values()),
        }
    )
    warnings += _separate_noises(results)
    rows, apart = _separate_rows(results, pooled)
    points = ([each for each in own if each.place.varies] for own in results.values())
    earlier = [warning for each in manifests.values() for warning in each.warnings]
    pooled = pooled.model_copy(update={"warnings": [*earlier, *warnings, *apart]})
    return pooled, [*_filled(rows), *next(filter(None, points), [])]


def _moved(result: Result, **changes: object) -> Result:
    return replace(result, place=result.place.model_copy(update=changes))


def _separate_data(
    manifests: dict[str, Manifest],
) -> tuple[dict[str, DatasetSummary], dict[tuple[str, str], str], list[str]]:
    """Return the data sets, the name that each sweep's gets, and why any are kept apart."""
    listed = [(sweep, *item) for sweep, each in manifests.items() for item in each.datasets.items()]
    versions: dict[str, dict[str, tuple[str, DatasetSummary]]] = {}
    for sweep, name, summary in listed:
        versions.setdefault(name, {}).setdefault(summary.digest, (sweep, summary))
    names = {
        (sweep, name): f"{name} ({own[summary.digest][0]})"
        if len(own := versions[name]) > 1
        else name
        for sweep, name, summary in listed
    }
    warnings = [
        f"The data differ: {name} has {first.differs_from(other)} in {sweep} than in {owner}. "
        "Each has a block of its own, and no test compares them."
        for name, own in versions.items()
        for (owner, first), (sweep, other) in product([*own.values()][:1], [*own.values()][1:])
    ]
    return {names[sweep, name]: summary for sweep, name, summary in listed}, names, warnings


def _separate_noises(results: dict[str, list[Result]]) -> list[str]:
    """Rename a sweep's column if an earlier one of that name has other labels, and say so."""
    owners, warnings = dict[object, dict[str, str]](), []
    for sweep, own in results.items():
        recipes = {r.place.column: r.record.recipe for r in own if r.record and r.place.noise.name}
        for (dataset, noise), recipe in recipes.items():
            versions = owners.setdefault((dataset, noise), {})
            owner = versions.setdefault(digest([recipe["data"], recipe.get("noise")]), sweep)
            if owner != (first := next(iter(versions.values()))):
                named = noise.model_copy(update={"name": f"{noise.name} ({owner})"})
                own[:] = [
                    _moved(r, noise=named) if r.place.column == (dataset, noise) else r for r in own
                ]
                warnings.append(
                    f"{noise.name} gives {dataset} other labels in {sweep} than in {first}. Each "
                    "has a column of its own, and no test compares them."
                )
    return warnings


def _separate_rows(
    results: dict[str, list[Result]], manifest: Manifest
) -> tuple[list[_Row], list[str]]:
    """Join each row to an earlier one of its name, or else say why it is kept apart."""
    rows, warnings = dict[tuple[str, str], _Row](), list[str]()
    for sweep, own in results.items():
        cells = [each for each in own if not each.place.varies]
        for label in dict.fromkeys(each.place.method for each in cells):
            row: _Row = {each.place.column: each for each in cells if each.place.method == label}
            faults = {
                at: _conflict(each, row, manifest) for at, each in rows.items() if at[0] == label
            }
            if alike := next((at for at, fault in faults.items() if not fault), None):
                earlier = rows[alike]
                earlier |= {at: _pooled(earlier.get(at, each), each) for at, each in row.items()}
                continue
            rows[label, sweep] = row
            warnings += [
                f"{label} ({other}) and {label} ({sweep}) are kept apart: they differ in {fault}."
                for (_, other), fault in faults.items()
            ]
    labels = [label for label, _ in rows]
    for (label, sweep), row in rows.items():
        for column, each in row.items() if labels.count(label) > 1 else ():
            title = f"{each.place.shown_title} ({sweep})"
            row[column] = _moved(each, method=f"{label} ({sweep})", title=title)
    return [*rows.values()], warnings


def _conflict(row: _Row, new: _Row, manifest: Manifest) -> str:
    """Say in what a row differs from an earlier one of its name, unless they can be one row."""

    def differing(one: Result, other: Result) -> str:
        if not (one.record and other.record):
            return ""
        return ", ".join(differences(row_protocol(one, manifest), row_protocol(other, manifest)))

    for cell in (each for each in new.values() if each.place.cell):
        twin = row.get(cell.place.column)
        if twin is None or twin.place.cell is None:
            if fault := next(filter(None, (differing(each, cell) for each in row.values())), ""):
                return fault
        elif twin.state == cell.state == "done":
            if not is_same_winner(twin, cell):
                return differing(twin, cell) or "the winners of their searches"
        elif not _covers(manifest, *sorted([twin, cell], key=lambda each: each.state != "done")):
            return differing(twin, cell) or "settings or seeds that one of them has not finished"
    return ""


def _covers(manifest: Manifest, one: Result, other: Result) -> bool:
    """Whether a cell asks for all that another asks for."""
    asked = [(each.place.cell, manifest.sweep_of(each.place).trials) for each in (one, other)]
    return asked[0] == asked[1] and {*(other.place.seeds or ())} <= {*(one.place.seeds or ())}


def _pooled(*cells: Result) -> Result:
    """Return the further advanced of two cells, with the other's seeds too if both are done."""
    first, second = sorted(
        cells,
        key=lambda c: (c.state != "done", not c.place.cell, -len(c.trials), c.place.is_reused),
    )
    if second.state != "done":
        return first
    assert first.record is not None
    assert second.record is not None
    seeds = sorted({*(first.place.seeds or ()), *(second.place.seeds or ())})
    return _moved(replace(first, record=first.record.with_seeds_of(second.record)), seeds=seeds)


def _filled(rows: list[_Row]) -> list[Result]:
    """List the cells column by column, with a skipped one wherever no sweep has one."""
    places = [each.place for row in rows for each in row.values()]
    datasets = dict.fromkeys(place.dataset for place in places)
    noises = dict.fromkeys(place.noise for place in places)

    def absent(row: _Row, dataset: str, noise: object) -> Result:
        empty = Result(next(iter(row.values())).place, "skipped")
        why = "No sweep of this report has the cell."
        return _moved(empty, dataset=dataset, noise=noise, cell=None, paper_row=None, skipped=why)

    return [row.get((d, n)) or absent(row, d, n) for d, n, row in product(datasets, noises, rows)]
