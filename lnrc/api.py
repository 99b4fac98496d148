"""The commands as Python functions. Each imports only what it needs."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lnrc.errors import InputError, LnrcError, unknown

if TYPE_CHECKING:
    from lnrc.bench import Benchmark
    from lnrc.search.forecast import Forecast
    from lnrc.search.plan import Plan
    from lnrc.spec import Dataset, Spec
    from lnrc.store.folder import SweepFolder
    from lnrc.store.inspection import Check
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
    checked, folder, plan = _prepare(spec, overrides, out)

    from lnrc.search.sweep import run_plan

    try:
        with folder.claim():
            folder.save_manifest(plan.manifest)
            try:
                run_plan(plan, folder, checked.resources, address)
            finally:
                # Also after an interruption, so that an earlier spec's tables do not stand.
                report(out)
    except OSError as error:
        raise LnrcError(
            f"The sweep in {out} has stopped: {error.strerror or error}. Nothing finished is "
            "lost. Once that is mended, the same command carries on."
        ) from error
    return status(out)


def dry_run(
    spec: str | Path | Mapping[str, Any], overrides: Iterable[str] = (), *, out: str | Path
) -> "Forecast":
    """Say what `sweep` would train, and estimate its hours and disk on this machine."""
    checked, folder, plan = _prepare(spec, overrides, out)

    from lnrc.search.forecast import forecast

    return forecast(plan, folder, checked.resources)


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


def check(file: str | Path, *others: str | Path, **options: Any) -> "Check":
    """Say how files of pairs are read, and what they share. `options` are a data set's keys.

    Too many rejected rows do not raise here, so that they can be seen: see the result's `error`.
    """
    from lnrc.data.pairs import read_pairs
    from lnrc.store.inspection import inspect_files
    from lnrc.store.sources import load_vectors, tokenise_files

    dataset = _dataset(options)
    files = [read_pairs(Path(each).expanduser(), dataset) for each in (file, *others)]
    source = tokenise_files(files, dataset)
    vectors = load_vectors(source.words, dataset) if dataset.vectors else None
    return inspect_files(files, source, vectors, dataset)


def benchmark(
    file: str | Path,
    *,
    threads: int = 1,
    steps: int = 20,
    device: str = "cpu",
    precision: str = "float32",
    **options: Any,
) -> "Benchmark":
    """Time RE2's training step on the pairs of a file. `options` say how to read it."""
    from lnrc.bench import Bench, measure
    from lnrc.spec import Reading

    known = {*Reading.key_names(), "language"}
    bench = Bench.parse(
        {"threads": threads, "steps": steps, "device": device, "precision": precision}
    )
    return measure(Path(file).expanduser(), _dataset(options, known), bench)


def _prepare(
    spec: str | Path | Mapping[str, Any], overrides: Iterable[str], out: str | Path
) -> "tuple[Spec, SweepFolder, Plan]":
    """Find every fault of the input, the quickest to find first."""
    from lnrc.spec_file import load_spec
    from lnrc.store.folder import SweepFolder

    checked, folder = load_spec(spec, overrides), SweepFolder(out)
    folder.check_usable()

    from lnrc.search.plan import make_plan

    return checked, folder, make_plan(checked)


def _dataset(options: dict[str, Any], known: set[str] | None = None) -> "Dataset":
    """Validate the keys that say how files are read."""
    from lnrc.spec import Dataset, Reading, Wording

    known = known or {*Reading.key_names(), *Wording.key_names()}
    for key in options.keys() - known:
        raise InputError(unknown("option", key, sorted(known)))
    return Dataset.parse(options)
