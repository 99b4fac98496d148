"""The commands. Results go to standard output, and progress to standard error."""

import json
import logging
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import lnrc

if TYPE_CHECKING:
    from lnrc.store.results import Status

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Folder = Annotated[Path, Argument(metavar="DIR", help="The folder of a sweep.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]

_log = logging.getLogger(__name__)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("lnrc"))
        raise typer.Exit


@app.callback()
def _lnrc(
    _: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Train sentence-pair classifiers when many labels are wrong.

    Example: lnrc sweep quickstart
    """


@app.command()
def sweep(
    spec: Annotated[
        str,
        Argument(
            metavar="SPEC", help="A YAML file, or quickstart, table1, table2, figures or paper."
        ),
    ],
    overrides: Annotated[
        list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Changes to the spec.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The sweep's folder. [default: runs/SPEC]")
    ] = None,
    address: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Join this Ray cluster, or `auto`.")
    ] = None,
) -> None:
    """Run or resume a sweep, then write its report.

    Example: lnrc sweep quickstart seeds=3 --out runs/first
    """
    out = out or Path("runs", Path(spec).stem)
    try:
        outcome = lnrc.sweep(spec, overrides or (), out=out, address=address)
    except KeyboardInterrupt:
        _log.info("Interrupted. The same command carries on from here.")
        raise typer.Exit(130) from None
    _print_status(outcome)
    print(f"Report: {out / 'report' / 'index.html'}")
    raise typer.Exit(0 if outcome.complete else 1)


@app.command()
def status(folder: Folder, as_json: AsJson = False) -> None:
    """Say how far a sweep has come.

    Example: lnrc status runs/quickstart --json
    """
    outcome = lnrc.status(folder)
    if as_json:
        print(json.dumps(asdict(outcome), indent=2))
    else:
        _print_status(outcome)


@app.command()
def report(folder: Folder) -> None:
    """Rebuild results.csv and report/ from a sweep's records.

    Example: lnrc report runs/quickstart
    """
    print(f"Report: {lnrc.report(folder)}")


@app.command()
def bench(
    file: Annotated[Path, Argument(metavar="FILE", help="Labelled pairs.")],
    threads: Annotated[int, Option(metavar="N", help="CPU threads.")] = 1,
    steps: Annotated[int, Option(metavar="N", help="Steps to time.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Time RE2's training step against a padded RE2 and a bare matrix product.

    Example: lnrc bench pairs.tsv --threads 1
    """
    result = lnrc.benchmark(file, threads=threads, steps=steps)
    if as_json:
        print(json.dumps(asdict(result), indent=2))
        return
    print(f"{result.pairs_per_second:,.0f} pairs a second, of {result.tokens_per_pair:.1f} tokens")
    print(f"{result.speedup_over_padded:.1f} times the padded RE2")
    print(f"{result.share_of_ceiling:.0%} of the ceiling of {result.ceiling_gflops:.0f} GFLOP/s")


def _print_status(outcome: "Status") -> None:
    for name, reason in outcome.failures.items():
        print(f"Failed: {name}. {reason}")
    print(
        f"Cells: {outcome.cells_done} of {outcome.cells_total} done, {outcome.cells_failed} failed"
    )
    if outcome.points_total:
        done, total = outcome.points_done, outcome.points_total
        print(f"Figure points: {done} of {total} done, {outcome.points_failed} failed")
    print(f"Trainings run in this folder: {outcome.trainings}")
