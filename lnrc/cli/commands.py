"""The commands. Results go to standard output, and progress to standard error."""

import logging
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import lnrc
from lnrc.cli.file_options import with_file_options
from lnrc.cli.model_commands import audit, export, predict, train
from lnrc.cli.printing import (
    print_benchmark,
    print_check,
    print_forecast,
    print_result,
    print_status,
)
from lnrc.cli.shared_options import AsJson, Overrides, PartialVectors, SpecName, Vectors

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Folder = Annotated[Path, Argument(metavar="DIR", help="The folder of a sweep.")]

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
        print_forecast(lnrc.dry_run(spec, overrides or (), out=out))
        return
    try:
        outcome = lnrc.sweep(spec, overrides or (), out=out, address=address)
    except KeyboardInterrupt:
        _log.info("Interrupted. The same command carries on from here.")
        raise typer.Exit(130) from None
    print_status(outcome)
    print(f"Report: {out / 'report' / 'index.html'}")
    raise typer.Exit(0 if outcome.complete else 1)


@app.command()
def status(folder: Folder, as_json: AsJson = False) -> None:
    """Say how far a sweep has come.

    Example: lnrc status runs/quickstart --json
    """
    print_result(lnrc.status(folder), print_status, as_json)


@app.command()
def report(
    folder: Folder,
    keep: Annotated[
        Path | None, Option(metavar="DIR", help="Also copy the records that it needs here.")
    ] = None,
) -> None:
    """Rebuild results.csv and report/ from a sweep's records.

    Example: lnrc report runs/quickstart
    """
    print(f"Report: {lnrc.report(folder, keep=keep)}")


@app.command()
@with_file_options
def check(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Pairs. Several files are also compared.")
    ],
    vectors: Vectors = None,
    partial_vectors: PartialVectors = False,
    max_tokens: Annotated[int, Option(metavar="N", help="Longer texts are over-long.")] = 64,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Show how files of pairs are read, and what is wrong with them.

    Example: lnrc check train.csv test.csv --vectors glove.txt
    """
    found = lnrc.check(
        *files, vectors=vectors, partial_vectors=partial_vectors, max_tokens=max_tokens, **options
    )
    print_result(found, print_check, as_json)
    for facts in (found, *found.others):
        if facts.error:
            raise lnrc.InputError(facts.error)


@app.command()
@with_file_options
def bench(
    file: Annotated[Path, Argument(metavar="FILE", help="Labelled pairs.")],
    threads: Annotated[int, Option(metavar="N", help="CPU threads.")] = 1,
    steps: Annotated[int, Option(metavar="N", help="Steps to time.")] = 20,
    device: Annotated[str, Option(metavar="cpu|cuda", help="Where to train.")] = "cpu",
    precision: Annotated[
        str, Option(metavar="float32|bfloat16", help="The type to compute in.")
    ] = "float32",
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Time RE2's training step against a padded RE2 and a bare matrix product.

    Example: lnrc bench pairs.tsv --threads 1
    """
    result = lnrc.benchmark(
        file, threads=threads, steps=steps, device=device, precision=precision, **options
    )
    print_result(result, print_benchmark, as_json)


for command in (audit, train, predict, export):
    app.command()(command)
