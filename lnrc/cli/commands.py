"""The commands. Results go to standard output, and progress to standard error."""

import logging
import sys
from pathlib import Path
from typing import Any

import click
from click import argument, option

import lnrc
from lnrc.cli import printing
from lnrc.cli.options import (
    AIM,
    CUT_OFF,
    DEVICE,
    ENGINE,
    FORMAT,
    JSON,
    LABELLED,
    LABELS,
    LAYOUT,
    LEARNING,
    MODEL_OUT,
    OVERRIDES,
    PLUG_IN,
    VECTORS,
    default_output,
    given,
    switch,
    text,
)


@click.group(context_settings={"max_content_width": 100})
@click.version_option(package_name="lnrc", message="%(version)s")
def app() -> None:
    """Train sentence-pair classifiers when many labels are wrong.

    Example: lnrc sweep quickstart
    """


@app.command()
@argument("spec")
@OVERRIDES
@text("--out", "DIR", "The sweep's folder. [default: runs/SPEC]")
@text("--address", "HOST:PORT", "Join this Ray cluster, or `auto`.")
@text("--shard", "I/N", "Train only share I of N, into runs/SPEC-I-of-N by default.")
@switch("--dry-run", "List the trainings and estimate them, but run none.")
def sweep(spec: str, out: str | None, dry_run: bool, **values: Any) -> None:
    """Run or resume a sweep, then write its report. SPEC is a YAML file or a preset.

    Example: lnrc sweep quickstart seeds=3 --out runs/first
    """
    share = f"-{values['shard'].replace('/', '-of-')}" if values["shard"] else ""
    folder = Path(out or Path("runs", Path(spec).stem + share))
    if dry_run:
        printing.print_forecast(lnrc.dry_run(spec, out=folder, **values))
        return
    try:
        outcome = lnrc.sweep(spec, out=folder, **values)
    except KeyboardInterrupt:
        logging.getLogger(__name__).info("Interrupted. The same command carries on from here.")
        sys.exit(130)
    printing.print_outcome(outcome, folder)
    sys.exit(0 if outcome.complete else 1)


@app.command()
@argument("folders", nargs=-1, required=True, metavar="DIR...")
@option("--out", metavar="DIR", required=True, help="The sweep folder to make.")
def merge(folders: tuple[str, ...], out: str) -> None:
    """Make one sweep folder of several, such as a sweep's shards, and list what it still lacks.

    Example: lnrc merge runs/table2-*-of-8 --out runs/table2
    """
    printing.print_outcome(lnrc.merge(*folders, out=out), Path(out))


@app.command()
@argument("folder", metavar="DIR")
@JSON
def status(folder: str, as_json: bool) -> None:
    """Say how far a sweep has come.

    Example: lnrc status runs/quickstart --json
    """
    printing.print_result(lnrc.status(folder), printing.print_status, as_json)


@app.command()
@argument("folders", nargs=-1, required=True, metavar="DIR...")
@text("--out", "DIR", "Where to write. [default: the sweep's folder]")
@text("--baseline", "ROW", "What rows are tested against. [default: standard]")
@option("--row", "rows", metavar="NAME", multiple=True, help="Show only this row. Repeatable.")
@option("--dataset", "datasets", metavar="NAME", multiple=True, help="Likewise for data sets.")
@option("--noise", "noises", metavar="RATE", multiple=True, help="Likewise for columns.")
@text("--keep", "DIR", "Also copy the records that it needs here.")
@text("--metric", "NAME", "What the tables show. [default: the search's]")
def report(folders: tuple[str, ...], **values: Any) -> None:
    """Rebuild results.csv, trials.csv and report/ from the records of sweeps.

    Example: lnrc report runs/quickstart
    """
    print(f"Report: {lnrc.report(*folders, **values)}")


@app.command()
@argument("files", nargs=-1, required=True, metavar="FILE...")
@LABELLED
@VECTORS
@JSON
def check(files: tuple[str, ...], as_json: bool, **values: Any) -> None:
    """Show how files of pairs are read, what is wrong with them, and what they share.

    Example: lnrc check train.csv test.csv --vectors glove.txt
    """
    found = lnrc.check(*files, **given(values))
    show = printing.print_comparison if len(files) > 1 else printing.print_facts
    printing.print_result(found, show, as_json)
    if found.error:
        raise lnrc.InputError(found.error)


@app.command()
@argument("file")
@text("--threads", "N", "CPU threads. [default: 1]", int)
@text("--steps", "N", "Steps to time. [default: 20]", int)
@text("--device", "cpu|cuda", "Where to train. [default: cpu]")
@text("--precision", "float32|bfloat16", "The type to compute in. [default: float32]")
@ENGINE
@LABELLED
@JSON
def bench(as_json: bool, **values: Any) -> None:
    """Time RE2's training step against a padded RE2 and a bare matrix product.

    Example: lnrc bench pairs.tsv --threads 1
    """
    printing.print_result(lnrc.benchmark(**given(values)), printing.print_benchmark, as_json)


@app.command()
@JSON
def doctor(as_json: bool) -> None:
    """Say what this machine will do, and how to mend what holds it back.

    Example: lnrc doctor --json
    """
    printing.print_result(found := lnrc.doctor(), printing.print_diagnosis, as_json)
    sys.exit(1 if found.faults else 0)


@app.command()
@argument("pairs", metavar="FILE")
@text("--out", "CSV", "The ranking, .csv or .xlsx, and a page. [default: audit.csv]")
@switch("--quick", "Skip the network.")
@text("--probabilities", "COLUMN", "Your model's held-out chances of a match.")
@text("--cleaned", "FILE", "Write the input with the reviewed labels.")
@text("--epochs", "N", "Epochs of the network. [default: 4]", int)
@LEARNING
def audit(out: str | None, as_json: bool, **values: Any) -> None:
    """Rank pairs by how likely their label is wrong.

    Example: lnrc audit pairs.csv --out audit.csv
    """
    found = lnrc.audit(out=out or "audit.csv", overwrite=bool(out), **given(values))
    printing.print_result(found, printing.print_audit, as_json)


@app.command()
@argument("pairs", metavar="FILE")
@OVERRIDES
@MODEL_OUT
@text("--dev", "FILE", "Pairs to choose on. [default: a tenth of FILE]")
@text("--test", "FILE", "Pairs to score at the end.")
@text("--split-by", "question", "Leave out training pairs with a sentence of --dev or --test.")
@AIM
@text("--method", "NAME", "A method or a plug-in. [default: guided; lexical if few pairs]")
@text("--epochs", "N", "[default: the model's]", int)
@text("--trials", "N", "Search the learning rate and dropout, by halving.", int)
@text("--noise-rate", "SHARE", "For methods that must be told one.", float)
@text("--seed", "N", "Seeds the weights and the order. [default: 0]", int)
@LEARNING
def train(out: str | None, as_json: bool, **values: Any) -> None:
    """Train a model on a file of pairs. KEY=VALUE changes a setting, such as batch_size=50.

    Example: lnrc train pairs.csv --corrections audit.csv --out model
    """
    trained = lnrc.train(out=out or default_output("model"), **given(values))
    printing.print_result(trained, printing.print_trained, as_json)


@app.command()
@argument("model")
@argument("pairs", metavar="FILE")
@text("--out", "CSV", "[default: predictions.csv]")
@CUT_OFF
@text("--batch-size", "N", "Pairs to hold at once. [default: 10000]", int)
@PLUG_IN
@DEVICE
@LAYOUT
def predict(out: str | None, **values: Any) -> None:
    """Score pairs with the model in a folder.

    Example: lnrc predict model new.csv --out predictions.csv
    """
    target = out or default_output("predictions.csv")
    print(f"Predictions for {lnrc.predict(out=target, **given(values)):,} pairs: {target}")


@app.command()
@argument("model")
@argument("texts", metavar="FILE")
@argument("catalogue", required=False)
@text("--out", "CSV", "[default: matches.csv]")
@text("--top", "N", "Keep each text's N best matches. [default: any of its 10 nearest]", int)
@text("--text-column", "NAME", "The texts; + joins fields, and A,B is for two lists.")
@switch("--grouped", "Write the list itself, with each row's group and whether to keep it.")
@switch("--keep-boilerplate", "Compare texts whole, with greetings, signatures and templates.")
@CUT_OFF
@PLUG_IN
@DEVICE
@FORMAT
def match(out: str | None, **values: Any) -> None:
    """Find the duplicates in a list of texts, or each text's best matches in a CATALOGUE.

    Example: lnrc match model questions.csv --out matches.csv
    """
    target = out or default_output("matches.csv")
    printing.print_matches(lnrc.match(out=target, **given(values)), Path(target))


@app.command()
@argument("model")
@argument("checked", metavar="FILE")
@AIM
@PLUG_IN
@DEVICE
@LABELS
@JSON
def threshold(as_json: bool, **values: Any) -> None:
    """Set a model's threshold again, on pairs whose labels are checked. Nothing is trained.

    Example: lnrc threshold model checked.csv --target-precision 0.9
    """
    printing.print_result(lnrc.threshold(**given(values)), lambda t: print(t.describe()), as_json)


@app.command()
@argument("spec")
@OVERRIDES
@option("--sweep", metavar="DIR", required=True, help="The sweep's folder.")
@MODEL_OUT
@text("--dataset", "NAME", "If there are several.")
@text("--noise", "RATE", "If there are several.")
@text("--method", "NAME", "[default: the best on dev]")
@text("--seed", "N", "Which seed's network. [default: the first]", int)
@AIM
def export(out: str | None, **values: Any) -> None:
    """Write a sweep's winner as a model. Give the spec that the sweep had.

    Example: lnrc export qqp.yaml --sweep runs/qqp --out model
    """
    target = out or default_output("model")
    print(f"Model of {lnrc.export(out=target, **values)}: {target}")
