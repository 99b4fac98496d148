"""The commands that look at files of pairs, and at the machine."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import lnrc
from lnrc.cli.options import READING, TOKENS, AsJson, EngineOption, calls
from lnrc.cli.printing import print_benchmark, print_check, print_diagnosis, print_result


def _check(files: list[Path], json: bool, **options: Any) -> None:
    found = lnrc.check(*files, **options)
    print_result(found, print_check, json)
    for facts in (found, *found.others):
        if facts.error:
            raise lnrc.InputError(facts.error)


@calls(_check, None, READING | TOKENS)
def check(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Pairs. Several files are also compared.")
    ],
    json: AsJson = False,
) -> None:
    """Show how files of pairs are read, and what is wrong with them.

    Example: lnrc check train.csv test.csv --vectors glove.txt
    """


@calls(lnrc.benchmark, print_benchmark, READING)
def bench(
    file: Annotated[Path, Argument(metavar="FILE", help="Labelled pairs.")],
    threads: Annotated[int, Option(metavar="N", help="CPU threads.")] = 1,
    steps: Annotated[int, Option(metavar="N", help="Steps to time.")] = 20,
    device: Annotated[str, Option(metavar="cpu|cuda", help="Where to train.")] = "cpu",
    precision: Annotated[
        str, Option(metavar="float32|bfloat16", help="The type to compute in.")
    ] = "float32",
    engine: EngineOption = "auto",
) -> None:
    """Time RE2's training step against a padded RE2 and a bare matrix product.

    Example: lnrc bench pairs.tsv --threads 1
    """


def doctor(as_json: AsJson = False) -> None:
    """Say what this machine will do, and how to mend what holds it back.

    Example: lnrc doctor --json
    """
    found = lnrc.doctor()
    print_result(found, print_diagnosis, as_json)
    raise typer.Exit(1 if found.faults else 0)
