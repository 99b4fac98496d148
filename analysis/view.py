"""What a report is made from: the results of one sweep, or those of several as if they were one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

from lnrc.corpus.summary import DatasetSummary
from lnrc.store.folder import SweepFolder
from lnrc.store.records import Manifest
from lnrc.store.results import Result, read_results
from lnrc.utils.errors import InputError, unknown
from lnrc.utils.metrics import METRICS

_ABSENT = "No sweep of this report has the cell."


@dataclass(frozen=True)
class View:
    """Results with a cell for every data set, noise and row, and how tables are to show them."""

    manifest: Manifest
    results: list[Result]
    sweeps: dict[str, Manifest]
    """Each sweep's own manifest, by the name of its folder."""
    metric: str
    baseline: str | None
    """The row that the others are tested against."""
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def seeds_differ(self) -> bool:
        """Whether some cells have more seeds than others."""
        return len({len(result.runs) for result in self.results if result.runs}) > 1

    @property
    def baseline_title(self) -> str:
        """The baseline's name in a table."""
        titles = (
            place.shown_title for place in self.manifest.places if place.method == self.baseline
        )
        return next(titles, "Standard")


def read_view(
    folders: Sequence[SweepFolder], metric: str | None = None, baseline: str | None = None
) -> View:
    """Read sweeps. `metric` defaults to what the first chose by, and `baseline` to Standard."""
    sweeps = {name: folder.manifest() for name, folder in _named(folders).items()}
    manifest, warnings = next(iter(sweeps.values())), list[str]()
    if (metric := metric or manifest.search.metric) not in METRICS:
        raise InputError(unknown("metric", metric, METRICS))
    read = {name: read_results(own, sweeps[name], metric) for name, own in _named(folders).items()}
    results = next(iter(read.values()))
    if len(sweeps) > 1:
        datasets, warnings = _separate_data(sweeps, read)
        results = _filled(_separate_rows(read))
        merged = {
            "title": " and ".join(sweeps),
            "datasets": datasets,
            "places": [result.place for result in results],
            "trials": max(each.trials for each in sweeps.values()),
            "seeds": max((each.seeds for each in sweeps.values()), key=len),
            "curves": any(each.curves for each in sweeps.values()),
        }
        manifest = manifest.model_copy(update=merged)
    return View(manifest, results, sweeps, metric, _find_row(manifest, baseline), warnings)


def _named(folders: Sequence[SweepFolder]) -> dict[str, SweepFolder]:
    """Name each folder by as few of the last parts of its path as tell them all apart."""
    by_path = {folder.root.resolve(): folder for folder in folders}
    depth = 1
    while len({path.parts[-depth:] for path in by_path}) < len(by_path):
        depth += 1
    return {"/".join(path.parts[-depth:]): folder for path, folder in by_path.items()}


def _moved(result: Result, **changes: object) -> Result:
    return replace(result, place=result.place.model_copy(update=changes))


def _separate_data(
    sweeps: dict[str, Manifest], read: dict[str, list[Result]]
) -> tuple[dict[str, DatasetSummary], list[str]]:
    """Rename, in `read`, each data set whose name stands for other data in another sweep."""
    owners: dict[str, dict[str, str]] = {}
    for sweep, manifest in sweeps.items():
        for name, summary in manifest.datasets.items():
            owners.setdefault(name, {}).setdefault(summary.digest, sweep)
    datasets: dict[str, DatasetSummary] = {}
    for sweep, manifest in sweeps.items():
        names = {
            name: f"{name} ({owners[name][each.digest]})" if len(owners[name]) > 1 else name
            for name, each in manifest.datasets.items()
        }
        datasets |= {names[name]: summary for name, summary in manifest.datasets.items()}
        read[sweep] = [_moved(each, dataset=names[each.place.dataset]) for each in read[sweep]]
    return datasets, [
        f"The data differ: {name} has other pairs, tokens or vectors in "
        f"{' and in '.join(own.values())}. Each has a block of its own, and no test compares them."
        for name, own in owners.items()
        if len(own) > 1
    ]


def _separate_rows(read: dict[str, list[Result]]) -> list[Result]:
    """Show equal cells once. Where a row's cells differ, give it a row for each sweep."""

    def identity(result: Result) -> object:
        return result.place.cell, len(result.trials), [run.recipe for run in result.runs]

    cells = [(sweep, each) for sweep, own in read.items() for each in own if not each.place.varies]
    distinct = {
        (r.place.column, r.place.method, str(identity(r))) for _, r in cells if r.place.cell
    }
    counts = Counter((column, row) for column, row, _ in distinct)
    split = {row for (_, row), count in counts.items() if count > 1}
    merged: dict[object, Result] = {}
    for sweep, result in cells:
        if (place := result.place).method in split:
            result = _moved(
                result, method=f"{place.method} ({sweep})", title=f"{place.title} ({sweep})"
            )
        key = result.place.column, result.place.method
        if key not in merged or merged[key].state == "skipped":
            merged[key] = result
    points = ([each for each in own if each.place.varies] for own in read.values())
    return [*merged.values(), *next(filter(None, points), [])]


def _filled(results: list[Result]) -> list[Result]:
    """Put the cells in table order, with a skipped one wherever no sweep has one."""
    cells = {
        (r.place.dataset, r.place.noise, r.place.method): r for r in results if not r.place.varies
    }
    datasets, noises, rows = (dict.fromkeys(each) for each in zip(*cells, strict=True))
    first = {row: next(r.place for key, r in cells.items() if key[2] == row) for row in rows}

    def absent(dataset: str, noise: object, row: str) -> Result:
        changes = {"dataset": dataset, "noise": noise, "cell": None, "paper_row": None}
        return _moved(Result(first[row], "skipped", _ABSENT), **changes)

    grid = [cells.get(key) or absent(*key) for key in product(datasets, noises, rows)]
    return [*grid, *(result for result in results if result.place.varies)]


def _find_row(manifest: Manifest, wanted: str | None) -> str | None:
    rows = {place.method: place.title for place in manifest.places if not place.varies}
    if wanted is None:
        standard = (row for row in rows if row.partition(" (")[0] == "standard")
        return "standard" if "standard" in rows else next(standard, None)
    alike = (
        row
        for row, title in rows.items()
        if wanted.casefold() in (row.casefold(), title.casefold())
    )
    if (found := wanted if wanted in rows else next(alike, None)) is None:
        raise InputError(f"--baseline: {unknown('row', wanted, rows)}")
    return found
