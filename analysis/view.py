"""What a report is made from: a sweep's results, and how its tables are to show them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from lnrc.store.folder import SweepFolder
from lnrc.store.merging import merge_folders
from lnrc.store.records import Manifest, TableCell
from lnrc.store.results import Result, read_results
from lnrc.utils.errors import InputError, unknown
from lnrc.utils.metrics import METRICS


@dataclass(frozen=True)
class View:
    """Results with a cell for every data set, noise and row."""

    manifest: Manifest
    results: list[Result]
    metric: str
    baseline: str | None
    """The row that the others are tested against."""

    @property
    def sweeps(self) -> dict[str, Manifest]:
        """The settings of each sweep that the results come from. A single one has no name."""
        return self.manifest.sweeps or {"": self.manifest}

    @cached_property
    def seeds_differ(self) -> bool:
        """Whether some cells have more seeds than others."""
        return len(self.manifest.seed_counts) > 1

    @property
    def baseline_title(self) -> str:
        """The baseline's name in a table."""
        titles = (
            place.shown_title for place in self.manifest.places if place.method == self.baseline
        )
        return next(titles, "Standard")


def read_view(
    folders: Sequence[SweepFolder],
    metric: str | None = None,
    baseline: str | None = None,
    only: Mapping[str, Sequence[str]] | None = None,
) -> View:
    """Read sweeps. `metric` defaults to what the first chose by, and `baseline` to Standard.

    `only` lists the values to keep of any of `row`, `dataset` and `noise`.
    """
    if len(folders) > 1:
        with TemporaryDirectory(prefix="lnrc-") as scratch:
            merge_folders(folders, merged := SweepFolder(scratch), _link)
            return read_view([merged], metric, baseline, only)
    manifest = folders[0].manifest()
    for part, wanted in (only or {}).items():
        manifest = _narrowed(manifest, part, wanted)
    if (metric := metric or manifest.search.metric) not in METRICS:
        raise InputError(unknown("metric", metric, METRICS))
    results = read_results(folders[0], manifest, metric)
    return View(manifest, results, metric, _find_row(manifest, baseline))


def _link(source: Path, target: Path) -> None:
    target.symlink_to(source)


def _narrowed(manifest: Manifest, part: str, wanted: Sequence[str]) -> Manifest:
    """Keep the cells whose row, data set or noise is among those wanted."""
    kept = {_find(manifest, part, name, f"--{part}") for name in wanted}
    places = [place for place in manifest.places if _names(place)[part][0] in kept]
    used = {place.dataset for place in places if not place.varies}
    datasets = {name: each for name, each in manifest.datasets.items() if name in used}
    return manifest.model_copy(update={"places": places, "datasets": datasets})


def _names(place: TableCell) -> dict[str, list[str]]:
    """Return what a user may call a cell's row, data set and noise. The first name is unique."""
    return {
        "row": [place.method, place.title, place.shown_title],
        "dataset": [place.dataset],
        "noise": [place.noise.tag, place.noise.heading, f"{place.noise.heading}%"],
    }


def _find(manifest: Manifest, part: str, wanted: str, flag: str) -> str:
    names = {own[0]: own for p in manifest.places if not p.varies and (own := _names(p)[part])}
    alike = (name for name in names if wanted.casefold() in map(str.casefold, names[name]))
    if (found := wanted if wanted in names else next(alike, None)) is None:
        raise InputError(f"{flag}: {unknown(part, wanted, names)}")
    return found


def _find_row(manifest: Manifest, wanted: str | None) -> str | None:
    if wanted is not None:
        return _find(manifest, "row", wanted, "--baseline")
    rows = [place.method for place in manifest.places if not place.varies]
    standard = (row for row in rows if row.partition(" (")[0] == "standard")
    return "standard" if "standard" in rows else next(standard, None)
