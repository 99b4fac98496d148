"""Running sweeps, and reading their folders."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lnrc.utils.errors import LnrcError

if TYPE_CHECKING:
    from lnrc.config.spec import Spec
    from lnrc.execution.forecast import Forecast
    from lnrc.search.plan import Plan
    from lnrc.store.folder import SweepFolder
    from lnrc.store.results import Status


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
            try:
                run_plan(plan, folder, checked.resources, address)
            finally:
                # Also after an interruption, so that an earlier spec's tables do not stand.
                report(out)
    except OSError as error:
        raise LnrcError(
            f"The sweep in {out} has stopped: {error.strerror or error}. Nothing finished is "
            "lost. Once that is mended, the same command carries on."
        ) from error
    return status(out)


def dry_run(
    spec: str | Path | Mapping[str, Any], overrides: Iterable[str] = (), *, out: str | Path
) -> "Forecast":
    """Say what `sweep` would train, and estimate its hours and disk on this machine."""
    checked, folder, plan = _prepare(spec, overrides, out)

    from lnrc.execution.forecast import forecast

    return forecast(plan, folder, checked.resources)


def status(folder: str | Path) -> "Status":
    """Say how far the sweep in a folder has come. It may still be running."""
    from lnrc.store.folder import SweepFolder
    from lnrc.store.results import read_status

    return read_status(SweepFolder(folder))


def report(
    folder: str | Path, *, keep: str | Path | None = None, metric: str | None = None
) -> Path:
    """Rebuild a folder's CSV files and `report/` from its records. Returns the page.

    The tables show `metric`, or else the one that the search chose by.
    The few records that the report needs are also copied to the folder `keep`, if one is given.
    While the sweep is unfinished, so is all that it needs to carry on elsewhere.
    """
    from lnrc.analysis.report import write_report
    from lnrc.store.folder import SweepFolder

    if keep is not None:
        SweepFolder(folder).copy_records(Path(keep).expanduser(), not status(folder).complete)
    return write_report(SweepFolder(folder), metric)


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
