"""What a report is made from: a sweep's results, and how its tables are to show them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from lnrc.store.folder import SweepFolder
from lnrc.store.merging import merge_folders
from lnrc.store.records import Manifest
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
    folders: Sequence[SweepFolder], metric: str | None = None, baseline: str | None = None
) -> View:
    """Read sweeps. `metric` defaults to what the first chose by, and `baseline` to Standard."""
    if len(folders) > 1:
        with TemporaryDirectory(prefix="lnrc-") as scratch:
            merge_folders(folders, merged := SweepFolder(scratch), _link)
            return read_view([merged], metric, baseline)
    manifest = folders[0].manifest()
    if (metric := metric or manifest.search.metric) not in METRICS:
        raise InputError(unknown("metric", metric, METRICS))
    results = read_results(folders[0], manifest, metric)
    return View(manifest, results, metric, _find_row(manifest, baseline))


def _link(source: Path, target: Path) -> None:
    target.symlink_to(source)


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
