"""The list of commands. Results go to standard output, and progress to standard error."""

from importlib.metadata import version
from typing import Annotated

import typer
from typer import Option

from lnrc.cli.file_commands import bench, check, doctor
from lnrc.cli.model_commands import audit, export, predict, train
from lnrc.cli.sweep_commands import report, status, sweep

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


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


for command in (sweep, status, report, check, bench, doctor, audit, train, predict, export):
    app.command()(command)
