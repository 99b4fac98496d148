"""The commands that run sweeps and read their folders."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import lnrc
from lnrc.cli.options import AsJson, Overrides, SpecName
from lnrc.cli.printing import print_forecast, print_outcome, print_result, print_status

Folder = Annotated[Path, Argument(metavar="DIR", help="The folder of a sweep.")]

_log = logging.getLogger(__name__)


def sweep(
    spec: SpecName,
    overrides: Overrides = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The sweep's folder. [default: runs/SPEC]")
    ] = None,
    address: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Join this Ray cluster, or `auto`.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the trainings and estimate them, but run none.")
    ] = False,
) -> None:
    """Run or resume a sweep, then write its report.

    Example: lnrc sweep quickstart seeds=3 --out runs/first
    """
    out = out or Path("runs", Path(spec).stem)
    if dry_run:
        print_forecast(lnrc.dry_run(spec, overrides or (), out=out, address=address))
        return
    try:
        outcome = lnrc.sweep(spec, overrides or (), out=out, address=address)
    except KeyboardInterrupt:
        _log.info("Interrupted. The same command carries on from here.")
        raise typer.Exit(130) from None
    print_outcome(outcome, out)
    print(f"Report: {out / 'report' / 'index.html'}")
    raise typer.Exit(0 if outcome.complete else 1)


def status(folder: Folder, as_json: AsJson = False) -> None:
    """Say how far a sweep has come.

    Example: lnrc status runs/quickstart --json
    """
    print_result(lnrc.status(folder), print_status, as_json)


def report(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="One sweep, or several.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write. [default: the sweep's folder]")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="ROW", help="What rows are tested against. [default: standard]")
    ] = None,
    keep: Annotated[
        Path | None, Option(metavar="DIR", help="Also copy the records that it needs here.")
    ] = None,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="What the tables show. [default: the search's]")
    ] = None,
) -> None:
    """Rebuild results.csv, trials.csv and report/ from the records of sweeps.

    Example: lnrc report runs/quickstart
    """
    print(f"Report: {lnrc.report(*folders, out=out, keep=keep, metric=metric, baseline=baseline)}")
