"""The commands as Python functions. Each imports only what it needs."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lnrc.bench import Benchmark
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
    from lnrc.spec_file import load_spec
    from lnrc.store.folder import SweepFolder

    checked, folder = load_spec(spec, overrides), SweepFolder(out)
    folder.check_usable()

    from lnrc.search.plan import make_plan
    from lnrc.search.sweep import run_plan

    plan = make_plan(checked)
    with folder.claim():
        try:
            run_plan(plan, folder, checked.resources, address)
        finally:
            # Also after an interruption, so that the last spec's tables do not stand as this one's.
            report(out)
    return status(out)


def status(folder: str | Path) -> "Status":
    """Say how far the sweep in a folder has come. It may still be running."""
    from lnrc.store.folder import SweepFolder
    from lnrc.store.results import read_status

    return read_status(SweepFolder(folder))


def report(folder: str | Path) -> Path:
    """Rebuild a folder's `results.csv` and `report/` from its records. Returns the page."""
    from lnrc.analysis.report import write_report
    from lnrc.store.folder import SweepFolder

    return write_report(SweepFolder(folder))


def benchmark(file: str | Path, *, threads: int = 1, steps: int = 20) -> "Benchmark":
    """Time RE2's training step on the pairs of a file."""
    from lnrc.bench import measure

    return measure(Path(file), threads, steps)
