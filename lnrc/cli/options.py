"""The options that several commands share. One that is left out takes its function's default."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

from click import argument, option

from lnrc.utils.errors import InputError

Decorator = Callable[[Any], Any]


def all_of(*decorators: Decorator) -> Decorator:
    """Return one decorator that adds several options, in order."""
    return lambda command: reduce(lambda result, add: add(result), reversed(decorators), command)


def text(flag: str, placeholder: str, description: str, kind: type = str) -> Decorator:
    """Return an option that takes one value."""

    def only(context: object, parameter: object, values: tuple[Any, ...]) -> Any:
        if len({*values}) > 1:
            raise InputError(f"{flag} takes one value, and is given {len(values)} times.")
        return values[0] if values else None

    shown: dict[str, Any] = {"metavar": placeholder, "help": description}
    return option(flag, type=kind, multiple=True, callback=only, **shown)


def switch(flag: str, description: str) -> Decorator:
    """Return an option that takes no value."""
    return option(flag, is_flag=True, default=None, help=description)


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Drop the options that were left out."""
    return {key: value for key, value in values.items() if value is not None and value != ()}


def default_output(name: str) -> Path:
    """Return a command's default output, unless it exists: only what a user names is replaced."""
    if (target := Path(name)).exists() and not (target.is_dir() and not any(target.iterdir())):
        raise InputError(f"{name} exists. To replace it, give --out {name}, or else another name.")
    return target


JSON = option("--json", "as_json", is_flag=True, help="Print JSON.")
OVERRIDES = argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
DEVICE = text("--device", "auto|cpu|cuda", "Where the network runs.")
ENGINE = text("--engine", "auto|eager|static", "How steps are computed; static suits a GPU.")
MODEL_OUT = text("--out", "MODEL", "The folder to write the model to. [default: model]")
PLUG_IN = text("--plug-in", "FILE", "The network's code, if it is a plug-in.")
CUT_OFF = text("--threshold", "P", "The lowest probability of a match, if not lnrc's own.", float)
AIM = all_of(
    text("--metric", "NAME", "Set the threshold for accuracy, balanced_accuracy or f1."),
    text("--target-precision", "SHARE", "Set the threshold for this precision.", float),
    text("--target-recall", "SHARE", "Set the threshold for this recall.", float),
)
FORMAT = all_of(
    text("--id-column", "NAME", "The column of ids."),
    text("--separator", "TEXT", "What stands between fields; `tab` for a tab."),
    option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    text("--encoding", "NAME", "The encoding, such as big5."),
)
LAYOUT = all_of(
    text("--text-columns", "A,B", "The two texts, by name or by number from 1; + joins fields."),
    text("--label-column", "NAME", "The column of labels; + joins several annotators'."),
    FORMAT,
    switch("--ragged/--no-ragged", "Keep any row that reaches the texts and the label."),
    text("--max-rejected", "SHARE", "Fail if a larger share of the rows is not pairs.", float),
)
LABELS = all_of(
    LAYOUT,
    option("--positive-label", metavar="VALUE", multiple=True, help="A match's label. Repeatable."),
    text("--annotator-column", "NAME", "Who gave each label, if rows are votes."),
    text("--threshold", "SCORE", "The lowest graded score that is a match.", float),
)
LABELLED = all_of(
    LABELS,
    text("--language", "NAME", "en, zh, characters, or spaces for texts that are tokenised."),
)
VECTORS = all_of(
    text("--vectors", "FILE", "Word vectors, or glove-840b or sogou."),
    switch("--partial-vectors", "Accept fewer vectors than the header says."),
    text("--max-tokens", "N", "Longer texts are cut. [default: 512]", int),
)
LEARNING = all_of(
    option("--corrections", metavar="CSV", multiple=True, help="A review of FILE. Repeatable."),
    text("--encoder", "NAME", "A pretrained encoder, from the hub or a folder."),
    text("--model", "NAME", "re2, bigru, hf:NAME, siamese:NAME or a plug-in. [default: re2]"),
    text("--group-column", "NAME", "A topic or a customer, whose pairs are held out together."),
    switch("--trust-labels", "Accept labels that look reversed, or that have a direction."),
    *(DEVICE, ENGINE, LABELLED, VECTORS, JSON),
)
