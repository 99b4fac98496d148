"""Writing the CSV files and `report/`. The same records always give the same bytes."""

import re
from functools import partial
from pathlib import Path

from lnrc.analysis import pictures
from lnrc.analysis.answer import column_answers, tuning_answer
from lnrc.analysis.figures import build_figures
from lnrc.analysis.frames import results_frame, trials_frame
from lnrc.analysis.render import render
from lnrc.analysis.searches import build_searches
from lnrc.analysis.summaries import build_summaries
from lnrc.analysis.tables import build_grids, build_table
from lnrc.analysis.view import View
from lnrc.config.settings import Params
from lnrc.config.training import TrainConfig
from lnrc.store.protocols import settings_of
from lnrc.store.records import Manifest
from lnrc.store.results import Result
from lnrc.utils import atomic
from lnrc.utils.errors import InputError
from lnrc.utils.formatting import format_params, format_value
from lnrc.utils.spreadsheet import as_csv

_PICTURE = rf"(fig\d+|{'|'.join(pictures.NAMES)})\.(png|pdf)"


def write_report(view: View, out: Path) -> Path:
    """Write every file into the folder `out`, and return the page's path."""
    manifest, results = view.manifest, view.results
    grids = build_grids(view)
    tables = [build_table(number, view, grids) for number in (1, 2)]
    summaries = build_summaries(view, grids)
    figures, others = build_figures(manifest, results), pictures.build_pictures(manifest, results)

    files: dict[str, str | bytes] = {}
    for table in (*tables, *summaries):
        files[f"{table.name}.md"] = render("table.md", table=table)
        files[f"{table.name}.tex"] = render("table.tex", table=table)
        files[f"{table.name}.csv"] = table.csv
    for picture in (*figures, *others):
        files |= {f"{picture.name}.png": picture.png, f"{picture.name}.pdf": picture.pdf}
    searches = build_searches(view)
    files["index.html"] = render(
        "index.html",
        view=view,
        manifest=manifest,
        results=results,
        tables=tables,
        grids=grids,
        summaries=summaries,
        answers=column_answers(view, grids),
        tuning=tuning_answer(searches),
        searches=searches,
        pictures=[*figures, *others],
        files=dict(files),
        fixed=partial(_fixed_settings, results),
        value=format_value,
        settings=format_params,
        own_settings=partial(_own_settings, manifest),
    )

    report = out / "report"
    atomic.write(out / "results.csv", as_csv(results_frame(results)))
    atomic.write(out / "trials.csv", as_csv(trials_frame(results)))
    for name, content in files.items():
        atomic.write(report / name, content)
    for path in report.iterdir():
        if re.fullmatch(_PICTURE, path.name) and path.name not in files:
            path.unlink()
    return report / "index.html"


def check_report_destination(out: Path) -> None:
    """Refuse a folder in which a report would replace anything but another that `--out` wrote."""
    if (out / "sweep.json").exists():
        raise InputError(f"{out} is a sweep's folder, with its own report. Give --out another.")

    starts = dict.fromkeys(["results.csv", "trials.csv"], b"dataset,noise_rate,")
    for file, start in (starts | {"report/table1.tex": b"% Needs"}).items():
        name = file.partition("/")[0]
        if (out / name).exists() and not atomic.starts_with(out / file, start):
            raise InputError(
                f"{out / name} is not lnrc's, and would be replaced. Give --out another."
            )


def _fixed_settings(results: list[Result], manifest: Manifest) -> Params:
    """Return a sweep's model and keys of training, less those that any cell searches."""
    searched = {key.removeprefix("training.") for result in results for key in result.searched}
    model = {"model" if k == "name" else f"model.{k}": v for k, v in manifest.model.items()}
    settings = model | manifest.protocol
    return {k: v for k, v in settings.items() if k not in {*searched, *manifest.shared_space}}


def _own_settings(manifest: Manifest, result: Result) -> Params:
    """Return a cell's model and training where they are not the sweep's, and were not searched."""
    manifest = manifest.sweep_of(result.place)
    model, training = settings_of(result.runs[0].recipe)
    usual = TrainConfig().model_dump() | manifest.protocol
    named = {"name": result.runs[0].recipe["model"]["name"]} | model
    own = {
        f"model.{key}": value for key, value in named.items() if manifest.model.get(key) != value
    }
    own |= {key: value for key, value in training.items() if usual.get(key) != value}
    return {key: value for key, value in own.items() if key not in result.searched}
