"""The commands that go from a file of pairs to its wrong labels, a model and predictions."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import lnrc
from lnrc.api.models import AUDIT_EPOCHS
from lnrc.api.targets import default_target
from lnrc.cli.options import (
    READING,
    TOKENS,
    TRUST,
    UNLABELLED,
    EngineOption,
    Overrides,
    SpecName,
    calls,
)
from lnrc.cli.printing import print_audit, print_trained

Labelled = Annotated[Path, Argument(metavar="FILE", help="Labelled pairs.")]
ModelName = Annotated[
    str | None, Option(metavar="NAME", help="re2, bigru, hf:NAME or a plug-in. [default: re2]")
]
ModelOut = Annotated[
    Path | None, Option(metavar="MODEL", help="The folder to write the model to. [default: model]")
]
Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="Where the network runs.")]
EncoderName = Annotated[
    str | None, Option(metavar="NAME", help="A pretrained encoder, from the hub or a folder.")
]
Corrections = Annotated[
    Path | None, Option(metavar="CSV", help="An audit of FILE or its page's download, reviewed.")
]


def _audit(out: Path | None = None, **values: Any) -> object:
    return lnrc.audit(out=out or "audit.csv", overwrite=out is not None, **values)


@calls(_audit, print_audit, READING | TOKENS | TRUST)
def audit(
    pairs: Labelled,
    out: Annotated[
        Path | None,
        Option(metavar="CSV", help="The ranking, .csv or .xlsx, and a page. [default: audit.csv]"),
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Skip the network.")] = False,
    encoder: EncoderName = None,
    probabilities: Annotated[
        str | None, Option(metavar="COLUMN", help="Your model's held-out chances of a match.")
    ] = None,
    corrections: Corrections = None,
    cleaned: Annotated[
        Path | None, Option(metavar="FILE", help="Write the input with the reviewed labels.")
    ] = None,
    model: ModelName = None,
    epochs: Annotated[
        int | None, Option(metavar="N", help=f"Epochs of the network. [default: {AUDIT_EPOCHS}]")
    ] = None,
    device: Device = "auto",
    engine: EngineOption = "auto",
) -> None:
    """Rank pairs by how likely their label is wrong.

    Example: lnrc audit pairs.csv --out audit.csv
    """


def _train(out: Path | None = None, **values: Any) -> object:
    return lnrc.train(out=out or default_target("model"), **values)


@calls(_train, print_trained, READING | TOKENS | TRUST)
def train(
    pairs: Labelled,
    overrides: Overrides = None,
    out: ModelOut = None,
    dev: Annotated[
        Path | None, Option(metavar="FILE", help="Pairs to choose on. [default: a tenth of FILE]")
    ] = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="Pairs to score at the end.")] = None,
    corrections: Corrections = None,
    encoder: EncoderName = None,
    target_precision: Annotated[
        float | None, Option(metavar="SHARE", help="Set the threshold for this precision.")
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help="A method or a plug-in.")] = "guided",
    model: ModelName = None,
    epochs: Annotated[int | None, Option(metavar="N", help="[default: the model's]")] = None,
    trials: Annotated[
        int | None, Option(metavar="N", help="Search the learning rate and dropout, by halving.")
    ] = None,
    noise_rate: Annotated[
        float | None, Option(metavar="SHARE", help="For methods that must be told one.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the weights and the order.")] = 0,
    device: Device = "auto",
    engine: EngineOption = "auto",
) -> None:
    """Train a model on a file of pairs.

    Example: lnrc train pairs.csv --corrections audit.csv --out model
    """


def _predict(out: Path | None = None, **values: Any) -> None:
    out = out or default_target("predictions.csv")
    print(f"Predictions for {lnrc.predict(out=out, **values):,} pairs: {out}")


@calls(_predict, None, UNLABELLED)
def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model's folder.")],
    pairs: Annotated[Path, Argument(metavar="FILE", help="Pairs, with labels or without.")],
    out: Annotated[Path | None, Option(metavar="CSV", help="[default: predictions.csv]")] = None,
    threshold: Annotated[
        float | None,
        Option(metavar="P", help="The lowest probability that is a match. [default: the model's]"),
    ] = None,
    batch_size: Annotated[int, Option(metavar="N", help="Pairs to hold at once.")] = 10_000,
    plug_in: Annotated[
        str | None, Option(metavar="FILE", help="The network's code, if it is a plug-in.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Score pairs with a model.

    Example: lnrc predict model new.csv --out predictions.csv
    """


def _export(out: Path | None = None, **values: Any) -> None:
    out = out or default_target("model")
    print(f"Model of {lnrc.export(out=out, **values)}: {out}")


@calls(_export, None, {})
def export(
    spec: SpecName,
    sweep: Annotated[Path, Option(metavar="DIR", help="The sweep's folder.")],
    overrides: Overrides = None,
    out: ModelOut = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="If there are several.")] = None,
    noise: Annotated[str | None, Option(metavar="RATE", help="If there are several.")] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="[default: the best on the dev labels]")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Which seed's network. [default: the first]")
    ] = None,
) -> None:
    """Write a sweep's winner as a model. Give the spec that the sweep had.

    Example: lnrc export qqp.yaml --sweep runs/qqp --out model
    """
