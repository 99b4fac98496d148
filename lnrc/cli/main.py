"""The entry point: what goes to standard error, and the exit status."""

import io
import logging
import sys

import click

from lnrc.cli.commands import app
from lnrc.utils.errors import InputError, LnrcError


class _StandardError(logging.Handler):
    """Logs to whatever `sys.stderr` is at the time, as the progress display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.capitalize()}: " if record.levelno > logging.INFO else ""
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when all is done, 2 for bad input, 130 on Ctrl-C and 1 otherwise."""
    log = logging.getLogger("lnrc")
    log.handlers, log.propagate = [_StandardError()], False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(app(arguments, prog_name="lnrc", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)
    except (LnrcError, OSError) as error:
        log.error("%s", error)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        log.error("Memory has run out. Use a part of the data, or a machine with more memory.")
        sys.exit(1)
