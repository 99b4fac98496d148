"""Reading a sweep's folder: its status, its report and its records, and merging several."""

import logging
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from lnrc.analysis.frames import history_frame, results_frame, trials_frame, with_parameters
from lnrc.analysis.report import check_report_destination, write_report
from lnrc.analysis.view import read_view
from lnrc.store.folder import SweepFolder
from lnrc.store.keeping import keep_records
from lnrc.store.merging import merge_folders
from lnrc.store.repeat import REPEAT, save_winners
from lnrc.store.results import Status, read_results, read_status, winning_values
from lnrc.utils.errors import InputError, LnrcError

_log = logging.getLogger(__name__)


def status(folder: str | Path) -> Status:
    """Say how far the sweep in a folder has come. It may still be running."""
    return read_status(SweepFolder(folder))


def report(
    folder: str | Path,
    *others: str | Path,
    out: str | Path | None = None,
    keep: str | Path | None = None,
    metric: str | None = None,
    baseline: str | None = None,
    rows: Iterable[str] = (),
    datasets: Iterable[str] = (),
    noises: Iterable[str | float] = (),
) -> Path:
    """Rebuild the CSV files and `report/` from a folder's records, or several's. Returns the page.

    They go into the sweep's folder, or into `out`. The tables show `metric`, or else the one that
    the search chose by, and test each row against the row `baseline`, or else Standard.
    With `rows`, `datasets` or `noises`, the report has only those.
    The few records that the report needs are also copied to the folder `keep`, if one is given.
    While the sweep is unfinished, so is all that it needs to carry on elsewhere.
    """
    chosen = {"row": rows, "dataset": datasets, "noise": noises}
    only = {k: [v] if isinstance(v, str) else [*map(str, v)] for k, v in chosen.items() if v}
    if (others or only) and (out is None or keep is not None):
        raise InputError(
            "A report on several sweeps, or on a part of one, needs --out, and cannot have --keep."
        )
    folders = [SweepFolder(each) for each in (folder, *others)]
    view, target = read_view(folders, metric, baseline, only), SweepFolder(out or folder).root
    if others or only or target.resolve() != folders[0].root.resolve():
        check_report_destination(target)
    for warning in view.manifest.warnings:
        _log.warning("%s", warning)
    try:
        page = write_report(view, target)
        if out is None and not view.manifest.sweeps:
            save_winners(target / REPEAT, winning_values(view.results, view.manifest))
    except OSError as error:
        raise LnrcError(
            f"Cannot write the report in {target}: {error.strerror}. "
            "`lnrc report` writes it elsewhere if you give --out a folder."
        ) from error
    if keep is not None:
        keep_records(folders[0], Path(keep).expanduser(), not status(folder).complete)
    return page


def merge(folder: str | Path, *others: str | Path, out: str | Path) -> Status:
    """Make one sweep folder of several, such as the shards of a sweep, and write its report.

    The folders are only read, and may be copies from `keep`. The status says what is missing.
    """
    folders, merged = [SweepFolder(each) for each in (folder, *others)], SweepFolder(out)
    for each in folders:
        each.manifest()
    merged.check_usable()
    is_source = merged.root.resolve() in {each.root.resolve() for each in folders}
    if is_source or ((merged.root / "sweep.json").exists() and not merged.manifest().merged_from):
        raise InputError(f"{out} holds a sweep of its own. Give --out a new folder.")
    with merged.claim():
        merge_folders(folders, merged)
        report(out)
    shards = [(shard, each) for each in folders if (shard := each.manifest().shard)]
    if not (outcome := status(out)).complete and len({shard.count for shard, _ in shards}) == 1:
        done = {shard.number for shard, each in shards if read_status(each).complete}
        left = [str(number) for number in range(1, shards[0][0].count + 1) if number not in done]
        if left:
            _log.warning("Shards that are unfinished, or were not given: %s.", ", ".join(left))
        else:
            _log.warning("The shards did not all run the same spec, data and code.")
    return outcome


def results(folder: str | Path) -> pd.DataFrame:
    """Return `results.csv` as the records now give it, with a column for each parameter."""
    return with_parameters(results_frame(read_results(SweepFolder(folder))))


def trials(folder: str | Path) -> pd.DataFrame:
    """Return `trials.csv` as the records now give it, with a column for each parameter."""
    return with_parameters(trials_frame(read_results(SweepFolder(folder))))


def history(folder: str | Path) -> pd.DataFrame:
    """Return a row for each run and epoch, with a column for each parameter that is searched."""
    return with_parameters(history_frame(SweepFolder(folder)))
