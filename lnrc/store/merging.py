"""Making one sweep folder of several: the shards of one sweep, or sweeps with different specs."""

import shutil
from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path

from lnrc.store.cells import CellRecord
from lnrc.store.folder import RUN_FILES, SweepFolder
from lnrc.store.pooling import pool
from lnrc.store.records import FORMAT, Manifest
from lnrc.store.repeat import REPEAT, copy_repeat
from lnrc.store.results import Result, result_of
from lnrc.utils import atomic
from lnrc.utils.digests import digest
from lnrc.utils.errors import InputError

Transfer = Callable[[Path, Path], object]
"""Makes the second path lead to the content of the first."""


def copy_file(source: Path, target: Path) -> None:
    """Copy a file so that no reader finds a part of it."""
    with source.open("rb") as old, atomic.replacing(target) as new:
        shutil.copyfileobj(old, new)


def merge_folders(
    folders: Sequence[SweepFolder], out: SweepFolder, transfer: Transfer = copy_file
) -> None:
    """Give the folder `out` the runs of other folders, and a manifest of all their cells."""
    named = _named(folders)
    manifests = {name: _whole(folder.manifest()) for name, folder in named.items()}
    shards: dict[str, list[str]] = {}
    for name, each in manifests.items():
        asked = each.model_dump(mode="json", include={"places", "trials", "seeds"})
        shards.setdefault(digest(asked), []).append(name)
    # The cells are read first, so that a folder that is still being trained has all their runs.
    records = {
        names[0]: _cells([*(named[name] for name in names), out], manifests[names[0]])
        for names in shards.values()
    }
    _copy_runs([*named.values()], out, transfer)
    sweeps: dict[str, tuple[Manifest, list[Result]]] = {}
    for first, *others in shards.values():
        manifest, cells = _on_all_machines([manifests[n] for n in (first, *others)]), records[first]
        own = [result_of(cells.get(p.cell), p, manifest, out) for p in manifest.places]
        sweeps[first] = manifest, own
    manifest, results = pool(sweeps) if len(sweeps) > 1 else next(iter(sweeps.values()))
    stored: dict[str, CellRecord | None] = {}
    places = []
    for result in results:
        if (key := result.place.cell) and stored.setdefault(key, result.record) != result.record:
            # Two sweeps have searched one cell to different ends, and both are shown.
            stored[key := digest([key, result.place.sweep, result.place.method])] = result.record
        places.append(result.place.model_copy(update={"cell": key}))
    changes = {"format": FORMAT, "places": places, "merged_from": [*named]}
    _refuse_to_drop(out, manifest := manifest.model_copy(update=changes))
    for key, record in stored.items():
        if record:
            out.save_cell(key, record)
    shutil.rmtree(out.root / REPEAT, ignore_errors=True)
    for name in sweeps:
        copy_repeat(
            named[name].root / REPEAT, out.root / REPEAT / (name if len(sweeps) > 1 else "")
        )
    out.save_manifest(manifest)


def _refuse_to_drop(out: SweepFolder, merged: Manifest) -> None:
    """Keep a second merge into a folder from losing the cells of those that it is not given."""
    if not (out.root / "sweep.json").exists():
        return
    earlier = out.manifest()
    before, now = (
        {(p.cell, seed) for p in each.places if p.cell for seed in each.seeds_of(p)}
        for each in (earlier, merged)
    )
    left = [name for name in earlier.merged_from if name not in merged.merged_from]
    if left and before - now:
        raise InputError(
            f"{out.root} was merged from {', '.join(left)}, whose cells its tables would lose. "
            "Give those folders again, or give it as one of the folders with a new --out."
        )


def _named(folders: Sequence[SweepFolder]) -> dict[str, SweepFolder]:
    """Name each folder by as few of the last parts of its path as tell them all apart."""
    by_path = {folder.root.resolve(): folder for folder in folders}
    depth = 1
    while len({path.parts[1:][-depth:] for path in by_path}) < len(by_path):
        depth += 1
    return {"/".join(path.parts[1:][-depth:]): folder for path, folder in by_path.items()}


def _whole(manifest: Manifest) -> Manifest:
    """Return the manifest of the sweep that a shard is a part of."""
    if manifest.shard is None:
        return manifest
    return manifest.model_copy(update={"places": manifest.shard.places, "shard": None})


def _on_all_machines(manifests: list[Manifest]) -> Manifest:
    """Return the manifest of one sweep, with every library and hardware that its shards ran on."""
    found: dict[str, dict[str, None]] = {}
    for part, version in (item for each in manifests for item in each.environment.items()):
        found.setdefault(part, {}).update(dict.fromkeys(version.split(" or ")))
    environment = {part: " or ".join(versions) for part, versions in found.items()}
    return manifests[0].model_copy(update={"environment": environment})


def _cells(shards: list[SweepFolder], manifest: Manifest) -> dict[str | None, CellRecord]:
    """Join the records that the shards of one sweep have of each cell."""
    cells: dict[str | None, CellRecord] = {}
    for place in manifest.places:
        seeds, trials = manifest.seeds_of(place), manifest.sweep_of(place).trials
        found = [record for each in shards if place.cell and (record := each.cell(place.cell))]
        # A single trial is scored on the cell's first seed, so that seed's record leads.
        found.sort(key=lambda r: ([s not in r.runs_after(trials) for s in seeds], -len(r.trials)))
        if found:
            joined = reduce(CellRecord.with_seeds_of, filter(found[0].chose_alike, found), found[0])
            is_done = {*seeds} <= joined.runs_after(trials).keys()
            errors = (each.error for each in found if each.error and not is_done)
            cells[place.cell] = joined.model_copy(update={"error": next(errors, None)})
    return cells


def _copy_runs(folders: list[SweepFolder], out: SweepFolder, transfer: Transfer) -> None:
    """Copy each run from the folder that has the most of it, so no two machines' files mix."""
    roots = [folder.root for folder in (*folders, out)]
    patterns = [name.format("*") for name in RUN_FILES.values()]
    keys = {path.stem for root in roots for pattern in patterns for path in root.glob(pattern)}
    for key in keys:
        names = [name.format(key) for name in RUN_FILES.values()]
        best = max(roots, key=lambda root: [(root / name).exists() for name in (names[-1], *names)])
        for name in names if best != out.root else ():
            (out.root / name).unlink(missing_ok=True)
            if (best / name).exists():
                (out.root / name).parent.mkdir(exist_ok=True)
                transfer(best / name, out.root / name)
