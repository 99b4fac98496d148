"""Copying what a run prints into its log. It is still printed too, so a debugger works."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from lnrc.execution.events import Event, Printed


class _Tee:
    def __init__(self, stream: TextIO, copy: list[str]) -> None:
        self._stream, self._copy = stream, copy

    def write(self, text: str) -> int:
        self._copy.append(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def copying_output(report: Callable[[Event], None]) -> Iterator[Callable[[Event], None]]:
    """Yield a `report` that first reports whatever has been printed since the last event."""
    printed: list[str] = []
    output, errors = sys.stdout, sys.stderr

    def report_printed() -> None:
        if printed:
            report(Printed("".join(printed)))
            printed.clear()

    def report_in_order(event: Event) -> None:
        with redirect_stdout(output), redirect_stderr(errors):
            report_printed()
            report(event)

    try:
        with redirect_stdout(_Tee(output, printed)), redirect_stderr(_Tee(errors, printed)):
            yield report_in_order
    finally:
        report_printed()
