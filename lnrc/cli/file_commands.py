"""The commands that look at files of pairs."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import lnrc
from lnrc.cli.file_options import with_file_options
from lnrc.cli.printing import print_benchmark, print_check, print_result
from lnrc.cli.shared_options import AsJson, PartialVectors, Vectors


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
