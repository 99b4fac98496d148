"""Writing the CSV files and `report/`. The same records always give the same bytes."""

from pathlib import Path

from lnrc.analysis import pictures
from lnrc.analysis.figures import build_figures
from lnrc.analysis.render import render
from lnrc.analysis.spreadsheets import results_csv, table_csv, trials_csv
from lnrc.analysis.tables import build_table
from lnrc.store.folder import SweepFolder
from lnrc.store.results import read_results
from lnrc.utils import atomic
from lnrc.utils.errors import InputError, unknown
from lnrc.utils.formatting import format_params
from lnrc.utils.metrics import METRICS


def write_report(folder: SweepFolder, metric: str | None = None) -> Path:
    """Rebuild every file from the records alone, and return the page's path."""
    manifest = folder.manifest()
    if (metric := metric or manifest.search.metric) not in METRICS:
        raise InputError(unknown("metric", metric, METRICS))
    results = read_results(folder, manifest)
    tables = [build_table(number, manifest, results, metric) for number in (1, 2)]
    figures, others = build_figures(manifest, results), pictures.build_pictures(manifest, results)

    files: dict[str, str | bytes] = {}
    for table in tables:
        files[f"table{table.number}.md"] = render("table.md", table=table)
        files[f"table{table.number}.tex"] = render("table.tex", table=table)
        files[f"table{table.number}.csv"] = table_csv(table)
    for picture in (*figures, *others):
        files |= {f"{picture.name}.png": picture.png, f"{picture.name}.pdf": picture.pdf}
    files["index.html"] = render(
        "index.html",
        manifest=manifest,
        results=results,
        tables=tables,
        figures=figures,
        pictures=others,
        settings=format_params,
    )

    report = folder.root / "report"
    atomic.write(folder.root / "results.csv", results_csv(results))
    atomic.write(folder.root / "trials.csv", trials_csv(results))
    for name, content in files.items():
        atomic.write(report / name, content)
    for stem in ("fig1", "fig2", "fig3", *pictures.NAMES):
        for earlier in {f"{stem}.png", f"{stem}.pdf"} - files.keys():
            (report / earlier).unlink(missing_ok=True)
    return report / "index.html"
