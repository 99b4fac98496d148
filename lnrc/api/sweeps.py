"""Running sweeps, and reading their folders."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lnrc.utils.errors import InputError, LnrcError

if TYPE_CHECKING:
    import pandas as pd

    from lnrc.config.spec import Spec
    from lnrc.execution.forecast import Forecast
    from lnrc.search.plan import Plan
    from lnrc.store.folder import SweepFolder
    from lnrc.store.records import Manifest
    from lnrc.store.results import Result, Status

_log = logging.getLogger(__name__)


def sweep(
    spec: str | Path | Mapping[str, Any],
    overrides: Iterable[str] = (),
    *,
    out: str | Path,
    address: str | None = None,
) -> "Status":
    """Run or resume a sweep in the folder `out`, and write its report.

    `spec` is a preset's name, a YAML file or a mapping, and `overrides` are KEY=VALUE strings.
    Bad input raises `InputError`. A cell that fails does not raise: see the status's `complete`.
    """
    checked, folder, plan = _prepare(spec, overrides, out)

    from lnrc.execution.sweep import run_plan

    try:
        with folder.claim():
            folder.save_manifest(plan.manifest)
            for path in folder.drop_damaged_runs():
                _log.warning("%s is damaged, so its run will be trained again.", path)
            try:
                run_plan(plan, folder, checked.resources, address)
            except BaseException:
                # An earlier spec's tables must not stand, but the first fault is the one to tell.
                with suppress(LnrcError):
                    report(out)
                raise
            report(out)
    except OSError as error:
        raise LnrcError(
            f"The sweep in {out} has stopped: {error.strerror or error}. Nothing finished is "
            "lost. Once that is mended, the same command carries on."
        ) from error
    return status(out)


def dry_run(
    spec: str | Path | Mapping[str, Any],
    overrides: Iterable[str] = (),
    *,
    out: str | Path,
    address: str | None = None,
) -> "Forecast":
    """Say what `sweep` would train, and estimate its hours and disk, here or on a cluster."""
    checked, folder, plan = _prepare(spec, overrides, out)

    from lnrc.execution.forecast import forecast

    if address is None:
        return forecast(plan, folder, checked.resources, None)

    from lnrc.execution.ray_tune.supply import cluster_site

    with cluster_site(address) as site:
        return forecast(plan, folder, checked.resources, site)


def status(folder: str | Path) -> "Status":
    """Say how far the sweep in a folder has come. It may still be running."""
    from lnrc.store.folder import SweepFolder
    from lnrc.store.results import read_status

    return read_status(SweepFolder(folder))


def report(
    folder: str | Path,
    *others: str | Path,
    out: str | Path | None = None,
    keep: str | Path | None = None,
    metric: str | None = None,
    baseline: str | None = None,
) -> Path:
    """Rebuild the CSV files and `report/` from a folder's records, or several's. Returns the page.

    They go into the sweep's folder, or into `out`. The tables show `metric`, or else the one that
    the search chose by, and test each row against the row `baseline`, or else Standard.
    The few records that the report needs are also copied to the folder `keep`, if one is given.
    While the sweep is unfinished, so is all that it needs to carry on elsewhere.
    """
    from lnrc.analysis.report import check_destination, write_report
    from lnrc.analysis.view import read_view
    from lnrc.store.folder import SweepFolder

    if others and (out is None or keep is not None):
        raise InputError("A report on several sweeps needs --out, and cannot have --keep.")
    folders = [SweepFolder(each) for each in (folder, *others)]
    view, target = read_view(folders, metric, baseline), SweepFolder(out or folder).root
    if others or target.resolve() != folders[0].root.resolve():
        check_destination(target)
    for warning in view.warnings:
        _log.warning("%s", warning)
    if keep is not None:
        folders[0].copy_records(Path(keep).expanduser(), not status(folder).complete)
    try:
        return write_report(view, target)
    except OSError as error:
        raise LnrcError(
            f"Cannot write the report in {target}: {error.strerror}. "
            "`lnrc report` writes it elsewhere if you give --out a folder."
        ) from error


def results(folder: str | Path) -> "pd.DataFrame":
    """Return `results.csv` as the records now give it, with a column for each parameter."""
    from lnrc.analysis.frames import results_frame, with_parameters

    return with_parameters(results_frame(_read(folder)[2]))


def trials(folder: str | Path) -> "pd.DataFrame":
    """Return `trials.csv` as the records now give it, with a column for each parameter."""
    from lnrc.analysis.frames import trials_frame, with_parameters

    return with_parameters(trials_frame(_read(folder)[2]))


def history(folder: str | Path) -> "pd.DataFrame":
    """Return a row for each run and epoch, with a column for each parameter that is searched."""
    from lnrc.analysis.frames import history_frame, with_parameters

    return with_parameters(history_frame(*_read(folder)))


def _read(root: str | Path) -> "tuple[SweepFolder, Manifest, list[Result]]":
    from lnrc.store.folder import SweepFolder
    from lnrc.store.results import read_results

    manifest = (folder := SweepFolder(root)).manifest()
    return folder, manifest, read_results(folder, manifest)


def _prepare(
    spec: str | Path | Mapping[str, Any], overrides: Iterable[str], out: str | Path
) -> "tuple[Spec, SweepFolder, Plan]":
    """Validate the spec, the folder and the data, in that order, which is quickest first."""
    from lnrc.config.spec_file import load_spec
    from lnrc.store.folder import SweepFolder

    checked, folder = load_spec(spec, overrides), SweepFolder(out)
    folder.check_usable()

    from lnrc.search.plan import make_plan

    return checked, folder, make_plan(checked)
