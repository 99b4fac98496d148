"""The commands that go from a file of pairs to its wrong labels, a model and predictions."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import lnrc
from lnrc.api.models import AUDIT_EPOCHS
from lnrc.cli.file_options import with_file_options
from lnrc.cli.printing import print_audit, print_result, print_trained
from lnrc.cli.shared_options import AsJson, Overrides, PartialVectors, SpecName, Vectors

Labelled = Annotated[Path, Argument(metavar="FILE", help="Labelled pairs.")]
ModelName = Annotated[str, Option(metavar="NAME", help="re2, bigru, hf:NAME or a plug-in.")]
ModelOut = Annotated[Path, Option(metavar="MODEL", help="The folder to write the model to.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="Where the network runs.")]
MaxTokens = Annotated[int, Option(metavar="N", help="Longer texts are cut.")]


@with_file_options
def audit(
    file: Labelled,
    out: Annotated[
        Path,
        Option(metavar="CSV", help="The ranking, as .csv or .xlsx. A page is written beside it."),
    ] = Path("audit.csv"),
    quick: Annotated[bool, Option("--quick", help="Skip the network.")] = False,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="Also ask this pretrained sentence encoder.")
    ] = None,
    vectors: Vectors = None,
    partial_vectors: PartialVectors = False,
    max_tokens: MaxTokens = 64,
    model: ModelName = "re2",
    epochs: Annotated[int, Option(metavar="N", help="Epochs of the network.")] = AUDIT_EPOCHS,
    device: Device = "auto",
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Rank pairs by how likely their label is wrong.

    Example: lnrc audit pairs.csv --out audit.csv
    """
    options |= {"vectors": vectors, "partial_vectors": partial_vectors, "max_tokens": max_tokens}
    found = lnrc.audit(
        file,
        out=out,
        quick=quick,
        encoder=encoder,
        model=model,
        epochs=epochs,
        device=device,
        **options,
    )
    print_result(found, print_audit, as_json)


@with_file_options
def train(
    file: Labelled,
    overrides: Overrides = None,
    out: ModelOut = Path("model"),
    dev: Annotated[
        Path | None, Option(metavar="FILE", help="Pairs to choose on. [default: a tenth of FILE]")
    ] = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="Pairs to score at the end.")] = None,
    corrections: Annotated[
        Path | None, Option(metavar="CSV", help="An audit of FILE, with corrected labels.")
    ] = None,
    target_precision: Annotated[
        float | None, Option(metavar="SHARE", help="Set the threshold for this precision.")
    ] = None,
    vectors: Vectors = None,
    partial_vectors: PartialVectors = False,
    max_tokens: MaxTokens = 64,
    method: Annotated[str, Option(metavar="NAME", help="A method or a plug-in.")] = "guided",
    model: ModelName = "re2",
    epochs: Annotated[int | None, Option(metavar="N", help="[default: the model's]")] = None,
    noise_rate: Annotated[
        float | None, Option(metavar="SHARE", help="For methods that must be told one.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the weights and the order.")] = 0,
    device: Device = "auto",
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Train a model on a file of pairs.

    Example: lnrc train pairs.csv --corrections audit.csv --out model
    """
    trained = lnrc.train(
        file,
        overrides or (),
        out=out,
        dev=dev,
        test=test,
        method=method,
        model=model,
        epochs=epochs,
        noise_rate=noise_rate,
        corrections=corrections,
        target_precision=target_precision,
        seed=seed,
        device=device,
        vectors=vectors,
        partial_vectors=partial_vectors,
        max_tokens=max_tokens,
        **options,
    )
    print_result(trained, print_trained, as_json)


@with_file_options
def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model's folder.")],
    file: Annotated[Path, Argument(metavar="FILE", help="Pairs, with labels or without.")],
    out: Annotated[Path, Option(metavar="CSV", help="The file to write.")] = Path(
        "predictions.csv"
    ),
    batch_size: Annotated[int, Option(metavar="N", help="Pairs to hold at once.")] = 10_000,
    plug_in: Annotated[
        str | None, Option(metavar="FILE", help="The network's code, if it is a plug-in.")
    ] = None,
    device: Device = "auto",
    **options: Any,
) -> None:
    """Score pairs with a model.

    Example: lnrc predict model new.csv --out predictions.csv
    """
    if options.pop("language", None):
        raise lnrc.InputError("A model keeps the language that it was trained on. Drop --language.")
    count = lnrc.predict(
        model, file, out=out, batch_size=batch_size, plug_in=plug_in, device=device, **options
    )
    print(f"Predictions for {count:,} pairs: {out}")


def export(
    spec: SpecName,
    sweep: Annotated[Path, Option(metavar="DIR", help="The sweep's folder.")],
    overrides: Overrides = None,
    out: ModelOut = Path("model"),
    dataset: Annotated[str | None, Option(metavar="NAME", help="If there are several.")] = None,
    noise: Annotated[str | None, Option(metavar="RATE", help="If there are several.")] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="[default: the best on the dev labels]")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Which seed's network.")] = 0,
) -> None:
    """Write a sweep's winner as a model. Give the spec that the sweep had.

    Example: lnrc export qqp.yaml --sweep runs/qqp --out model
    """
    name = lnrc.export(
        spec,
        overrides or (),
        sweep=sweep,
        out=out,
        dataset=dataset,
        noise=noise,
        method=method,
        seed=seed,
    )
    print(f"Model of {name}: {out}")
