"""A progress bar for one long step, such as a download."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

_LOG_SECONDS = 10


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the amount done. With no terminal, print a line every 10 s."""
    console = Console(stderr=True, highlight=False)
    if console.is_terminal:
        with Progress(console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(title), total=total or None)
            yield lambda done: bar.update(task, completed=done)
        return
    shown = time.monotonic()

    def log(done: int) -> None:
        nonlocal shown
        if time.monotonic() - shown >= _LOG_SECONDS:
            shown = time.monotonic()
            console.out(f"{title}: {done / max(total, done, 1):.0%}")

    yield log
